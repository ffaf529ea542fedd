"""What `decide` answers."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple

from bayescli.engine.numerics.column import Column, column_of
from bayescli.engine.numerics.probability import Probability
from bayescli.engine.summary import Real
from bayescli.results.view import View
from bayescli.spec.decision import NEXT


class Choice(NamedTuple):
    """The expected loss or payoff of each action."""

    expected: dict[str, Real]
    best: list[str]


class Afterwards(NamedTuple):
    """What to do after one result, or after any number in a `span`."""

    label: str
    probability: Probability
    choice: Choice
    span: tuple[float, float] | None = None


class Worth(NamedTuple):
    """Of an experiment. With no decision there are only its bits."""

    experiment: str
    bits: float
    value: Real | None = None
    cost: Fraction | None = None
    net: Real | None = None
    results: Sequence[Afterwards] = ()
    was_run: bool = False
    repeatable: bool = True

    @property
    def name(self) -> str:
        return self.experiment or NEXT

    @property
    def repeat(self) -> bool:
        return self.was_run and bool(self.experiment)

    @property
    def spent(self) -> bool:
        """Whether it was run, and running it again is not known to tell anything new."""
        return self.was_run and not self.repeatable

    def by_action(self) -> Iterator[Afterwards]:
        """Neighbouring results that lead to the same action, taken together."""
        for best, results in groupby(self.results, key=lambda result: result.choice.best):
            run = list(results)
            probability = column_of([result.probability for result in run]).total()
            together = Afterwards(f"{run[0].label} to {run[-1].label}", probability, Choice({}, best))
            yield together if len(run) > 1 else run[0]


class Acting(NamedTuple):
    """The decision as it stands, before any further experiment."""

    measure: str
    states: Sequence[str]
    # None where the amounts are formulas of continuous parameters.
    probabilities: Column | None
    amounts: Mapping[str, Sequence[Fraction]]
    choice: Choice
    perfect_information: Real


class Plan(NamedTuple):
    """`first` is an action, or an experiment. `expected` includes the costs still to pay."""

    first: str
    expected: Real
    # For each result: its probability, and the plan from there.
    then: "Mapping[str, tuple[Probability, Plan]]" = MappingProxyType({})


class Span(NamedTuple):
    low: Real
    high: Real
    first: str


class Switches(NamedTuple):
    """Along some number: where each action is best, and where each thing is best done first."""

    name: str
    actions: Sequence[Span]
    plans: Sequence[Span] | None


class Sample(NamedTuple):
    results: int
    value: float
    cost: Fraction
    in_each_group: bool = False

    @property
    def net(self) -> float:
        return self.value - float(self.cost)


class Decided(NamedTuple):
    view: View
    title: str
    description: str
    observations: int
    # The observations, in words.
    seen: str
    acting: Acting | None
    # In the spec's order, and then from most to least worth running.
    experiments: Sequence[Worth]
    ranked: Sequence[Worth]
    # The one to run first, with any that tie.
    recommended: Sequence[Worth]
    plan: Plan | None = None
    depth: int = 1
    thresholds: Switches | None = None
    samples: Sequence[Sample] = ()

    def rank_by_bits(self, worth: Worth) -> int:
        return 1 + sum(other.bits > worth.bits + 1e-12 for other in self.experiments)
