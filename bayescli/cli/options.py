"""The options that verbs share, in groups."""

from typing import Annotated, Any, Literal, NamedTuple, get_args

from typer import Argument, Option

from bayescli import limits
from bayescli.api.options import Options

Format = Literal["table", "json", "jsonl", "csv", "markdown", "latex", "beamer", "spec"]
_FORMATS = f"{', '.join(get_args(Format))}.  [default: table, or by --output's suffix]"
_SPEC = "A YAML file, example:NAME, or - for standard input (the default in a pipe)."
OneSpec = Annotated[str | None, Argument(metavar="SPEC", help=_SPEC, show_default=False)]
Specs = Annotated[list[str] | None, Argument(metavar="SPEC...", help=_SPEC, show_default=False)]
At = Annotated[list[str] | None, Option(metavar="CASE", help="Values of the predictors: sat=400,hgpa=1. Repeatable.")]
Explain = Annotated[bool, Option("--explain", help="Show the sums, in symbols and then in numbers.")]
By = Annotated[str | None, Option(metavar="COLUMN", help="Give each group in this column a belief of its own.")]
Cases = Annotated[str | None, Option(metavar="PATH", help="A table in which each row is a case of its own.")]
Vary = Annotated[str | None, Option(metavar="NAME=LOW..HIGH", help="Sweep a number that --set could set: p=0..20%.")]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help="Replace a parameter, or a hypothesis's prior: p=0.3. Repeatable."),
]
Interval = Annotated[str | None, Option(metavar="MASS", help="Probability inside each interval.  [default: 0.9]")]


class Data(NamedTuple):
    data: Annotated[
        list[str] | None,
        Option("--data", "-d", metavar="DATA", help="Observations: H, H,T,T or scan=positive. Repeatable."),
    ] = None
    counts: Annotated[
        list[str] | None, Option("--counts", metavar="COUNTS", help="Many at once: H=140,T=110. Repeatable.")
    ] = None
    data_file: Annotated[
        list[str] | None,
        Option(metavar="PATH", help="Text, CSV, JSON, a workbook or Parquet; - is standard input. Repeatable."),
    ] = None
    column: Annotated[str | None, Option(metavar="NAME", help="The column or field that holds the outcome.")] = None
    count_column: Annotated[
        str | None, Option(metavar="NAME", help="The one that says how many times it occurred, or none.")
    ] = None
    encoding: Annotated[str | None, Option(metavar="NAME", help="Encoding of data files.  [default: utf-8]")] = None
    decimal: Annotated[
        Literal["point", "comma"] | None, Option(metavar="MARK", help="point or comma, where 1,234 could be either.")
    ] = None
    header: Annotated[
        bool | None,
        Option("--header/--no-header", show_default=False, help="Whether there is one. Without, columns are 1, 2, ..."),
    ] = None
    skip: Annotated[int | None, Option(metavar="N", min=0, help="Rows under the header that are not data.")] = None
    missing: Annotated[
        list[str] | None, Option(metavar="MARK", help="One more mark for a missing value. Repeatable.")
    ] = None
    sheet: Annotated[str | None, Option(metavar="NAME", help="The sheet of a workbook.")] = None


class Cutting(NamedTuple):
    levels: Annotated[str | None, Option(metavar="LIST", help="Cut predictions between these: 0,0.5,...,4.")] = None
    cuts: Annotated[str | None, Option(metavar="LIST", help="Cut predictions at these edges: -inf,2,inf.")] = None
    leakage: Annotated[
        Literal["keep", "fold", "truncate"] | None,
        Option(metavar="HOW", help="keep, fold or truncate what is past the outer edges."),
    ] = None


class Showing(NamedTuple):
    top: Annotated[
        str | None,
        Option(metavar="K", help="Only the K most probable hypotheses, or all.  [default: 30; 10,000 for machines]"),
    ] = None
    explain: Explain = False
    tree: Annotated[bool, Option("--tree", help="Draw the probability tree, before and after the data.")] = False
    words: Annotated[
        Literal["kent", "ipcc", "icd203"] | None,
        Option(metavar="SCALE", help="Words beside predictions: kent, ipcc or icd203."),
    ] = None
    interval: Interval = None
    hdi: Annotated[bool, Option("--hdi", help="Intervals of the most probable values, not equal-tailed ones.")] = False
    quantiles: Annotated[str | None, Option(metavar="LIST", help="Add these to each summary: 0.25,0.75.")] = None


class Writing(NamedTuple):
    format: Annotated[Format | None, Option("--format", "-f", metavar="NAME", case_sensitive=False, help=_FORMATS)] = (
        None
    )
    json: Annotated[bool, Option("--json", help="Short for --format json.")] = False
    output: Annotated[str | None, Option("--output", "-o", metavar="PATH", help="Write here, whole or not at all.")] = (
        None
    )


class Figures(NamedTuple):
    digits: Annotated[
        int | None, Option(metavar="N", min=1, max=limits.DIGITS, help="Significant digits.  [default: 4]")
    ] = None
    fractions: Annotated[
        bool, Option("--fractions", help="Exact fractions, where the problem is small and rational.")
    ] = False
    plot: Annotated[str | None, Option(metavar="PATH", help="Also draw a figure: .png, .svg or .pdf.")] = None
    panel: Annotated[str | None, Option(metavar="NAME", help="Draw only this panel of it.")] = None
    show: Annotated[str | None, Option(metavar="LIST", help="Only these tables. A wrong name lists them.")] = None
    blank: Annotated[bool, Option("--blank", help="A worksheet: only the given numbers are filled in.")] = False


def options_of(*groups: NamedTuple, **others: Any) -> Options:
    """What the library is to be told. `--plot` and `--panel` are the command's own."""
    given = {
        name: value for group in groups for name, value in group._asdict().items() if name not in ("plot", "panel")
    }
    return Options(**given, **others)
