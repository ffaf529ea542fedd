"""An update whose data are all in: which steps to take, and their report."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from bayescli import limits
from bayescli.cli import deferred
from bayescli.cli.learning import is_exact, note_doubts, placed
from bayescli.cli.output import Output
from bayescli.cli.session import Session
from bayescli.data.observations import Source, merge, segments
from bayescli.engine.belief import Learner, Step
from bayescli.engine.discrete import Discrete
from bayescli.errors import BayesError, Note
from bayescli.report.blocks import Block, Document, View
from bayescli.report.update_document import UpdateDocument
from bayescli.spec.observed import Datum, Tally, tally_of

_MOST_ROWS = 3_000_000


class Portion(NamedTuple):
    """The data of one step; `parts` are the same data in order, where a plot wants them."""

    tally: Tally
    sources: Sequence[tuple[Source, Tally]]
    parts: Sequence[Tally] = ()
    place: str = ""

    @property
    def name(self) -> str:
        return self.place or self.sources[0][0].name

    def place_of(self, datum: Datum) -> str:
        holders = (source for source, tally in self.sources if datum.value in tally.get(datum.experiment, ()))
        return self.place or next(holders).place_of(datum)


def portions(sources: Sequence[Source], steps: bool | None, note: Note, most: int, parts: int = 0) -> list[Portion]:
    """At most `most` steps. A step of many ordered data is also kept as about `parts` consecutive parts."""
    found: list[Portion] = []
    for source in sources:
        if source.ordered and steps is not False and (steps or source.short()):
            data = ((datum, run, i) for run in source.runs() for i, datum in enumerate(run.data))
            for datum, run, i in islice(data, most + 1):
                found.append(Portion(tally_of(datum), (), [tally_of(datum)], run.place(i)))
            if len(found) > most:
                remedy = "Give --no-steps for one step, or --format jsonl for a line for each datum."
                raise BayesError(f"there are more than {most:,} steps to show", remedy, source.name)
            continue
        pieces = segments(source.runs(), parts) if parts and source.ordered else []
        tally = _merged(pieces) if parts and source.ordered else source.tally()
        if tally:
            found.append(Portion(tally, [(source, tally)], pieces))
        if source.ordered and steps is None:
            note(f"{source.name}: its observations are one combined step; --steps shows each")
    if steps is False and len(found) > 1:
        every = [piece for each in found for piece in each.parts or [each.tally]]
        return [Portion(_merged([each.tally for each in found]), [s for each in found for s in each.sources], every)]
    return found


def _merged(tallies: Sequence[Tally]) -> Tally:
    total: Tally = {}
    for tally in tallies:
        merge(total, tally)
    return total


def learn(learner: Learner, portion: Portion) -> Step:
    with placed(portion):
        return learner.learn(portion.tally)


def figure_of(session: Session, learner: Learner, taken: Sequence[Portion], view: View) -> "deferred.figures.Figure":
    ordered = any(portion.parts for portion in taken)
    course = [part for portion in taken for part in portion.parts or [portion.tally]] if ordered else []
    return deferred.figures.update_figure(learner, course, view, session.note)


def take_steps(
    session: Session, out: Output, learner: Learner, sources: Sequence[Source], view: View, steps: bool | None
) -> None:
    size = len(learner.prior.probabilities) if isinstance(learner.prior, Discrete) else 1
    most = min(limits.STEPS, max(_MOST_ROWS // view.most(size), 30))
    taken = portions(sources, steps, session.note, most, (128 if size < 100_000 else 16) if out.plot else 0)

    def each_step() -> Iterator[Step]:
        for done, portion in enumerate(taken):
            session.progress.update("Updating", done, len(taken))
            yield learn(learner, portion)
        out.require_exact(is_exact(learner.belief))
        note_doubts(session, learner)

    def blocks() -> Iterator[Block]:
        tables = deferred.update.UpdateTables(learner, view, session.note)
        yield from tables.opening()
        for step in each_step():
            yield from tables.step(step)
        yield from tables.closing()

    def document() -> Document:
        report = UpdateDocument(learner, view, session.note)
        for step in each_step():
            report.step(step)
        return report.document()

    out.report(blocks, document, lambda: figure_of(session, learner, taken, view))
