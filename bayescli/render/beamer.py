"""A report as slides: a frame for each table, tree and piece of working."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from bayescli.render.latex import PACKAGES, Writer
from bayescli.render.latex_text import declarations, escaped
from bayescli.render.numbers import Style
from bayescli.report.blocks import CLOSING, Block, Heading, Table, Text, Tree, Working

# What is too tall for a frame is scaled to fit it.
_PREAMBLE = r"""\documentclass[aspectratio=169]{beamer}
%s\usefonttheme[onlymath]{serif}
\setbeamertemplate{navigation symbols}{}
\setbeamertemplate{footline}{\hfill\insertframenumber\hspace{1em}\vspace{1em}}
\newsavebox{\slide}
\newenvironment{fitted}{\begin{lrbox}{\slide}\begin{minipage}[b]{\textwidth}\raggedright}{\end{minipage}\end{lrbox}%%
  \centering\ifdim\dimexpr\ht\slide+\dp\slide>0.75\textheight
    \resizebox*{!}{0.75\textheight}{\usebox{\slide}}\else\usebox{\slide}\fi}
\begin{document}
"""
_ROWS, _LEAVES, _LINES = 13, 10, 7


class _Frame(NamedTuple):
    title: str
    subtitle: str
    body: list[str]


def render(blocks: Iterable[Block], style: Style, picture: str | None = None) -> Iterator[str]:
    """`picture` is the path of a figure, for the last frame."""
    writer, heading = Writer(style, _ROWS, _LEAVES), ""
    frames: list[_Frame] = []
    for block in blocks:
        if isinstance(block, Heading) and block.level == 1:
            frames.append(
                _Frame("", "", [rf"{{\usebeamercolor[fg]{{title}}\LARGE {escaped(block.text)}\par}}\bigskip" + "\n"])
            )
        elif isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Text):
            if not frames or (heading and heading not in frames[-1][:2]):
                frames.append(_Frame(heading, "", []))
            frames[-1].body.append("\\par\\medskip " + writer.sentence(block))
        else:
            title, _, more = block.title.partition(". ") if isinstance(block, Working) else (block.title, "", "")
            # What sums up, or looks ahead, is no longer about one datum.
            closing = isinstance(block, Tree) or (isinstance(block, Table) and block.name in CLOSING)
            heading = "" if closing else heading
            for part in _pages(block, writer):
                opening = [rf"{{\small {escaped(more)}.}}\par\bigskip" + "\n"] if more else []
                if frames and not title and len(frames[-1].body) == 1:
                    frames[-1].body.append(rf"\par\medskip{{\centering {part}\par}}")
                else:
                    frames.append(_Frame(title or heading, heading if title else "", [*opening, part]))
    body = [
        f"\\begin{{frame}}{{{escaped(title)}}}{{{escaped(subtitle)}}}\n\\begin{{fitted}}\n{''.join(parts)}\\end{{fitted}}\n\\end{{frame}}\n"
        for title, subtitle, parts in frames
    ]
    if picture:
        size = r"width=\textwidth,height=0.9\textheight,keepaspectratio"
        body.append(f"\\begin{{frame}}\n\\centering\\includegraphics[{size}]{{{picture}}}\n\\end{{frame}}\n")
    yield _PREAMBLE % (PACKAGES % declarations(body))
    yield from body
    yield "\\end{document}\n"


def _pages(block: Table | Working | Tree, writer: Writer) -> list[str]:
    parts = writer.parts(block)
    if not isinstance(block, Working):
        return [f"{{\\centering {part}\\par}}\n" for part in parts]
    pages, lines = [""], 0
    for part, group in zip(parts, block.groups, strict=True):
        if lines and lines + len(group) > _LINES:
            pages, lines = [*pages, ""], 0
        pages[-1], lines = pages[-1] + part, lines + len(group)
    return pages
