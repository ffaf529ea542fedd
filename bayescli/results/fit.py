"""What `update` answers for a spec with predictors."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bayescli.engine.numerics.probability import Probability
from bayescli.engine.summary import Summary
from bayescli.results.parts import Coefficient
from bayescli.results.view import View
from bayescli.spec.types import RegressionSpec


class Fitted(NamedTuple):
    view: View
    model: str
    spec: RegressionSpec
    observations: int
    skipped: int
    # The rows at each level, where there are levels.
    counts: Mapping[str, int] | None
    coefficients: Sequence[Coefficient]
    claims: Mapping[str, Probability]
    quantities: Mapping[str, Summary]
