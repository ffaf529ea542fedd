"""Which of a report's tables to show, and a worksheet made from them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from bayescli.errors import BayesError, listed, quoted
from bayescli.report.blocks import CLOSING, Blank, Block, Cell, FormulaText, Heading, Phrase, Table, Text, Tree, Working
from bayescli.results.mathematics import Math
from bayescli.results.parts import Branch
from bayescli.results.view import View

_OF_REGRESSIONS = ("levels", "coefficients", "ratios")
NAMES = {
    "update": (
        *(
            "model",
            "likelihoods",
            "prior",
            "bayes",
            "predictive",
            "posterior",
            "trace",
            "summary",
            "histogram",
            "joint",
        ),
        *("odds", "queries", "groups", "against", "cases", "vary", *_OF_REGRESSIONS),
    ),
    "predict": ("predictive", "summary", "count", "sequence", "queries", "vary"),
    "decide": ("belief", "actions", "experiments", "results", "plan", "samples", "decisions", "cases", "vary"),
    "score": ("scores", "skill", "groups", "decomposition", "calibration", "bayes", "comparisons"),
}
_ALIASES = {
    **dict.fromkeys(("prior_predictive", "posterior_predictive"), "predictive"),
    **dict.fromkeys(("parameters", "given"), "summary"),
    "hyperparameters": "bayes",
    "count_summary": "count",
    "group_scores": "groups",
    "group_queries": "queries",
}
# No one fills these in by hand.
_NOT_ON_A_WORKSHEET = ("trace", "histogram", "joint")


def chosen(blocks: Iterable[Block], view: View) -> Iterator[Block]:
    if view.show or view.blank:
        blocks = _only(blocks, lambda name: name in view.show if view.show else name not in _NOT_ON_A_WORKSHEET)
    return _worksheet(blocks, view.problem) if view.blank else iter(blocks)


def check_present(blocks: Sequence[Block], view: View) -> None:
    present = dict.fromkeys(filter(None, map(_name_of, blocks)))
    if absent := [name for name in view.show if name not in present]:
        needs = {"odds": "--odds", "queries": "--query", "bayes": "data", "joint": "two parameters"}.get(absent[0])
        remedy = f"It needs {needs}. " * bool(needs) + f"Here there is {listed(present)}."
        raise BayesError(f"there is no table {quoted(absent[0])} in this report", remedy, "--show")


def _name_of(block: Block) -> str:
    name = block.name if isinstance(block, Table | Text) else ""
    return _ALIASES.get(name, name)


def _only(blocks: Iterable[Block], wanted: Callable[[str], bool]) -> Iterator[Block]:
    """Words and working go with the table before them. A heading waits for something to head."""
    heading: list[Block] = []
    keeping = True
    for block in blocks:
        if isinstance(block, Heading) and block.level > 1:
            heading = [block]
            continue
        if name := _name_of(block):
            keeping = wanted(name)
            heading = [] if isinstance(block, Table) and block.name in CLOSING else heading
        if keeping or isinstance(block, Tree) or (isinstance(block, Text) and block.strong):
            yield from (*heading, block)
            heading = []


def _worksheet(blocks: Iterable[Block], problem: Sequence[str]) -> Iterator[Block]:
    opening = True
    for block in blocks:
        if opening and (not isinstance(block, Heading | Text) or (isinstance(block, Heading) and block.level > 1)):
            opening = False
            yield from [Table("problem", "", ["given"], [[FormulaText(line)] for line in problem])] * bool(problem)
        if isinstance(block, Table):
            rows, footer = ([_blanked(row, block.given) for row in part] for part in (block.rows, block.footer))
            marks = {row: mark for row, mark in block.marks.items() if mark == "observed"}
            words = [i for i, column in enumerate(block.columns) if column in ("in words", "then", "do")]
            rows = [[Blank() if i in words else cell for i, cell in enumerate(row)] for row in rows]
            yield block._replace(rows=rows, footer=footer, bars=(), marks=marks)
        elif isinstance(block, Working):
            yield block._replace(groups=[list(map(_line, group)) for group in block.groups])
        elif isinstance(block, Tree):
            yield block._replace(branches=_branches(block.branches))
        elif isinstance(block, Text) and not opening:
            # A sentence that is not a table's stand-in may state the answer.
            yield from [block._replace(phrase=_line(block.phrase))] if block.name else []
        else:
            yield block


def _blanked(row: Sequence[Cell], given: Sequence[int]) -> list[Cell]:
    return [cell if i in given or isinstance(cell, str | None) else Blank() for i, cell in enumerate(row)]


def _line(line: Phrase) -> Phrase:
    """What is squared stays squared."""

    def blanked(part: Any) -> Any:
        if not isinstance(part, Math):
            return part if isinstance(part, str) else Blank()
        squared = part.form == "power" and type(part.parts[1][0]) is int and part.parts[1] == (2,)
        return Math(part.form, *(each if squared and i else _line(each) for i, each in enumerate(part.parts)))

    return tuple(map(blanked, line))


def _branches(branches: Sequence[Branch]) -> list[Branch]:
    blank: Any = Blank()
    return [
        Branch(label, blank, None if joint is None else blank, _branches(more)) for label, _, joint, more in branches
    ]
