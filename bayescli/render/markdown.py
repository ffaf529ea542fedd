"""A report as GitHub's Markdown, with trees in Mermaid."""

import re
from collections.abc import Iterable, Iterator, Sequence

from bayescli.render.numbers import Style, number_text
from bayescli.render.text import in_words, numeric_columns, visible, with_marks, written
from bayescli.report.blocks import Block, Cell, Heading, Phrase, Table, Text, Tree, Working
from bayescli.results.parts import Branch


def escaped(text: str) -> str:
    # A colon is escaped where it could open an emoji's name or a link.
    return re.sub(r"[\\`*_\[\]<>|#&~$@]|:(?=[\w+-]+:|//)|(?<=www)\.", r"\\\g<0>", visible(text))


def render(blocks: Iterable[Block], style: Style) -> Iterator[str]:
    def cells(parts: Sequence[Cell]) -> list[str]:
        return written(parts, escaped, lambda value: number_text(value, style).replace("_", r"\_"))

    def sentence(phrase: Phrase) -> str:
        return "".join(map(escaped, in_words(phrase, lambda value: number_text(value, style))))

    for block in blocks:
        if isinstance(block, Heading):
            yield f"{'#' * block.level} {escaped(block.text)}\n"
        elif isinstance(block, Text):
            text = re.sub(r"^(\d*)([-+=.)])", r"\1\\\2", sentence(block.phrase).strip())
            yield f"**{text}**\n" if block.strong else f"{text}\n"
        else:
            if block.title:
                yield f"**{escaped(block.title).strip()}**\n"
            if isinstance(block, Working):
                yield from ("".join(f"- {sentence(line)}\n" for line in group) for group in block.groups)
            elif isinstance(block, Tree):
                yield _mermaid(block, style)
            else:
                table: Table = with_marks(block, "←")
                rule = ["---:" if numeric else ":---" for numeric in numeric_columns(table)]
                rows = [cells(table.columns), rule, *map(cells, table.rows), *map(cells, table.footer)]
                yield "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _mermaid(tree: Tree, style: Style) -> str:
    def label(*parts: Cell) -> str:
        def entities(text: str) -> str:
            return re.sub(r"[^\w .,=]|_", lambda match: f"#{ord(match[0])};", visible(text))

        return '"' + ": ".join(filter(None, written(parts, entities, lambda value: number_text(value, style)))) + '"'

    def edges(parent: str, stem: str, branches: Sequence[Branch]) -> Iterator[str]:
        for i, branch in enumerate(branches):
            number = branch.joint if parent != "root" or tree.amount else None
            yield f"  {parent} -->|{label(branch.probability)}| {stem}{i}[{label(branch.label, number)}]"
            yield from edges(f"{stem}{i}", f"{stem}{i}o", branch.branches)

    return "\n".join(["```mermaid", "flowchart LR", '  root((" "))', *edges("root", "h", tree.branches), "```\n"])
