"""A report as a LaTeX document. Each table and tree stands alone, to be copied elsewhere."""

from collections.abc import Iterable, Iterator, Sequence

from bayescli.render.latex_text import declarations, escaped, formula, mathematics, number
from bayescli.render.numbers import Style
from bayescli.render.text import numeric_columns, with_marks, written
from bayescli.report.blocks import Block, Cell, FormulaText, Heading, Table, Text, Tree, Working
from bayescli.results.parts import Branch

_TITLE = "\\medskip{\\interlinepenalty10000 \\textbf{%s}\\par}\\nopagebreak\n"
PACKAGES = r"""\usepackage{amsmath,array,booktabs,graphicx,iftex,tikz}
\ifPDFTeX
  \usepackage[T1]{fontenc}
  \IfFileExists{lmodern.sty}{\usepackage{lmodern}}{}
%s\else
  \usepackage{fontspec}
%s\fi
\renewcommand{\arraystretch}{1.25}
"""
_PREAMBLE = r"""\documentclass{article}
\usepackage[margin=2cm]{geometry}
%s\setlength{\parindent}{0pt}
\setlength{\parskip}{1ex}
\linespread{1.15}
\raggedright
\begin{document}
"""
# Shrinks only what is wider than the line.
_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"


def render(blocks: Iterable[Block], style: Style) -> Iterator[str]:
    writer, body = Writer(style), []
    for block in blocks:
        if isinstance(block, Heading):
            body.append(f"\\{'sub' * (block.level - 1)}section*{{{escaped(block.text)}}}\n")
        elif isinstance(block, Text):
            body.append(writer.sentence(block))
        else:
            title = _TITLE % escaped(block.title) if block.title else ""
            body.append(title + "\n".join(writer.parts(block)))
    yield _PREAMBLE % (PACKAGES % declarations(body))
    yield from body
    yield "\\end{document}\n"


class Writer:
    """`rows` is how many of a table, and `leaves` of a tree, fit a page."""

    def __init__(self, style: Style, rows: int = 36, leaves: int = 24) -> None:
        self.style = style
        self.rows = rows * 6 // 10 if style.fractions else rows
        self.leaves = leaves

    def sentence(self, text: Text) -> str:
        words = "".join(
            escaped(part) if isinstance(part, str) else f"${mathematics((part,), self.style)}$" for part in text.phrase
        )
        return f"\\textbf{{{words}}}\n" if text.strong else f"{words}\n"

    def parts(self, block: Table | Working | Tree) -> list[str]:
        """Each fits a page."""
        if isinstance(block, Working):
            lines = (
                [rf"\hangindent2em $\displaystyle {mathematics(line, self.style)}$" for line in group]
                for group in block.groups
            )
            return ["\\par\\smallskip\n".join(group) + "\\par\\medskip\n" for group in lines]
        parts = self._tree(block) if isinstance(block, Tree) else self._table(with_marks(block, "←"))
        return [f"{_FIT}\n{part}}}\n" for part in parts]

    def _cells(self, cells: Sequence[Cell], tall: bool = False) -> list[str]:
        def words(text: str) -> str:
            return formula(text) if isinstance(text, FormulaText) else escaped(text)

        size = r"\displaystyle" if self.style.fractions and tall else ""
        return written(cells, words, lambda value: f"${size}{number(value, self.style)}$")

    def _table(self, table: Table) -> Iterator[str]:
        kinds = ""
        for i, numeric in enumerate(numeric_columns(table)):
            long = any(len(cell) > 36 for row in table.rows if isinstance(cell := row[i], str))
            kinds += "r" if numeric else r">{\raggedright\arraybackslash}p{6cm}" if long else "l"

        def lines(rows: Sequence[Sequence[Cell]]) -> list[str]:
            return [" & ".join(self._cells(row, tall=True)) + r" \\" for row in rows]

        for start in range(0, len(table.rows), self.rows):
            last = start + self.rows >= len(table.rows)
            footer = [r"\midrule", *lines(table.footer)] if last and table.footer else []
            room = r"\renewcommand{\arraystretch}{2.1}" * self.style.fractions
            head = [rf"{room}\begin{{tabular}}{{{kinds}}}", r"\toprule", *lines([table.columns]), r"\midrule"]
            yield "\n".join(
                [*head, *lines(table.rows[start : start + self.rows]), *footer, r"\bottomrule", r"\end{tabular}"]
            )

    def _outline(self, branches: Sequence[Branch], trunks: list[bool]) -> Iterator[str]:
        """A deep tree, a line at a time, so that it can run over pages. `trunks` says which go on below."""
        for i, branch in enumerate(branches, 1):
            name, chance, amount = self._cells([branch.label, branch.probability, branch.joint])
            x, more = len(trunks), i < len(branches)
            lines = [rf"\draw ({at}, 0.5) -- ({at}, -0.5);" for at, goes_on in enumerate(trunks) if goes_on]
            lines.append(
                rf"\path (0, 0.5) -- (0, -0.5); \draw ({x}, 0.5) -- ({x}, {-0.5 * more}) ({x}, 0) -- ({x}.6, 0);"
            )
            lines.append(rf"\node[right, inner sep=1pt] at ({x}.6, 0) {{{name}\quad ({chance})\quad {amount}}};")
            yield rf"\hbox{{\tikz[x=0.5cm, y=0.55cm]{{{' '.join(lines)}}}}}"
            yield from self._outline(branch.branches, [*trunks, more])

    def _tree(self, tree: Tree) -> Iterator[str]:
        """As many pictures as it takes to fit the page."""
        if tree.amount:
            lines = list(self._outline(tree.branches, []))
            for start in range(0, len(lines), self.rows):
                yield "\n".join([r"\vbox{\offinterlineskip", *lines[start : start + self.rows], "}"])
            return
        pages: list[list[int]] = [[]]
        heights = [max(len(branch.branches), 1) for branch in tree.branches]
        for i, height in enumerate(heights):
            if pages[-1] and sum(heights[j] for j in pages[-1]) + height > self.leaves:
                pages.append([])
            pages[-1].append(i)
        for page in pages:
            total, y = sum(heights[i] for i in page), 0
            lines = [
                r"\begin{tikzpicture}[y=-0.85cm, chance/.style={pos=0.65, fill=white, inner sep=1.5pt, font=\small}]"
            ]
            lines.append(rf"\coordinate (root) at (0, {(total - 1) / 2});")
            for i in page:
                branch = tree.branches[i]
                name, chance = self._cells([branch.label, branch.probability])
                width = "text width=3.5cm, " * (len(branch.label) > 20)
                lines.append(rf"\node[{width}anchor=west] (h{i}) at (3, {y + (heights[i] - 1) / 2}) {{{name}}};")
                lines.append(rf"\draw (root) -- node[chance] {{{chance}}} (h{i}.west);")
                x = 7 + min(max(len(each.label) for each in tree.branches), 20) * 0.17
                for j, leaf in enumerate(branch.branches):
                    name, chance, joint = self._cells([leaf.label, leaf.probability, leaf.joint])
                    place = f"({x:.1f}, {y + j})"
                    lines.append(
                        rf"\draw (h{i}.east) -- node[chance] {{{chance}}} {place} node[right] {{{name}\quad {joint}}};"
                    )
                y += heights[i]
            yield "\n".join([*lines, r"\end{tikzpicture}"])
