"""Normal regression under the reference prior, whose predictive is Student's t."""

from collections.abc import Collection, Mapping
from functools import cached_property, partial

from bayescli import limits
from bayescli.engine.beliefs.base import CaseForecasts
from bayescli.engine.beliefs.regression.design import Design
from bayescli.engine.beliefs.regression.factors import too_few_rows
from bayescli.engine.beliefs.regression.fit import Fit, sampled_share, values_at
from bayescli.engine.beliefs.regression.links import INTERCEPT
from bayescli.engine.forecast import Forecasts, log_bins
from bayescli.engine.predictive import Known, Predictive
from bayescli.engine.scores import Predicted
from bayescli.engine.summary import IntervalKind, quantile_name
from bayescli.errors import BayesError, Progress, quoted
from bayescli.families.measurements import Gamma, Normal, StudentT
from bayescli.lazy import Array, Broadcastable, np, special
from bayescli.results.parts import Coefficient
from bayescli.spec.formula import Formula, applied
from bayescli.spec.observations import Observations
from bayescli.spec.types import Experiment, RegressionSpec

_DRAWS = 200_000
SIGMA = "sigma"


class Linear(Fit):
    def __init__(self, spec: RegressionSpec, rows: Observations) -> None:
        super().__init__(spec, rows)
        self.design = Design(spec, rows, first_category_is_base=True)
        self.k = k = self.design.size + 1
        self.check_size(k, limits.LINEAR_PARAMETERS)
        self.df = rows.total - k
        if self.df < 1:
            raise too_few_rows(rows, k + 1, self.design.factors)
        outcome, weights = rows.doubles()
        self.mean = float(np.average(outcome, weights=weights))
        r = self.design.triangle(rows, outcome - self.mean)
        self.design.check_independent(r, rows.origin)
        self.rss = float(r[k, k] ** 2)
        if not self.rss > 1e-24 * float(weights @ outcome**2):
            raise self._perfect_fit(rows.origin)
        self.inverse = np.linalg.inv(r[:k, :k])
        self.slopes = self.inverse @ r[:k, k]

    def predict(self, cases: Observations) -> CaseForecasts:
        centre, leverage = self._centre_and_leverage(cases)
        known = self._predictive(centre, self.rss, 1 + leverage, self.rows.total)
        return CaseForecasts(self._cut(known) if self.spec.scale else None, known, None, partial(_summaries, known))

    def predictive(self, experiment: Experiment, case: Observations) -> Predictive:
        [centre], [leverage] = self._centre_and_leverage(case)
        family, arguments = self._predictive(centre, self.rss, 1 + leverage, self.rows.total)
        return Predictive.of_family(
            experiment, Known(family, {name: float(value) for name, value in arguments.items()})
        )

    def leave_one_out(self, progress: Progress) -> Predicted:
        """Each row as predicted by the fit to all the others, in closed form."""
        rows = self.rows
        if self.df < 2:
            raise too_few_rows(rows, self.k + 2, self.design.factors)
        centre, leverage = self._centre_and_leverage(rows)
        residual = (rows.outcome - centre) / (1 - leverage)
        centre, rss, inflation = (rows.outcome - residual, self.rss - residual**2 * (1 - leverage), 1 / (1 - leverage))
        # Where one row carries nearly all of the fit or of the error the formula cancels, so fit without it.
        for row in np.flatnonzero(~((leverage < 1 - 1e-6) & (rss > 1e-6 * self.rss))).tolist():
            others = Linear(self.spec, self.without(row))
            [centre[row]], [spread] = others._centre_and_leverage(rows.take([row]))
            rss[row], inflation[row] = others.rss, 1 + spread
        forecasts = self._cut(self._predictive(centre, rss, inflation, rows.total - 1))
        return Predicted.of(forecasts, forecasts.scale.position(rows.outcome))

    def coefficients(self, mass: float) -> list[Coefficient]:
        """The sd of the errors comes last."""
        names, centre, root = self._in_units
        below = np.array([[(1 - mass) / 2], [(1 + mass) / 2]])
        posterior = StudentT(center=centre, scale=np.linalg.norm(root, axis=1), df=self.df)
        low, high = posterior.quantile(below, below[::-1]).tolist()
        precision = Gamma(shape=self.df / 2, rate=self.rss / 2)
        most, least = (precision.quantile(below, below[::-1]) ** -0.5).ravel().tolist()
        slopes = [Coefficient(name, float(centre[i]), (low[i], high[i])) for i, name in enumerate(names)]
        return [*slopes, Coefficient(SIGMA, (self.rss / self.df) ** 0.5, (least, most))]

    def draws(self, names: Collection[str]) -> tuple[Mapping[str, Array], Array]:
        every, centre, root = self._in_units
        chosen = [i for i, name in enumerate(every) if name in names]
        random = np.random.default_rng(0)
        stretch = np.tile(np.sqrt(self.df / random.chisquare(self.df, _DRAWS // 2)), 2)
        normals = random.standard_normal((len(chosen), _DRAWS // 2))
        offsets = np.asarray(np.linalg.qr(root[chosen].T, mode="r")).T @ np.hstack([normals, -normals]) * stretch
        slopes = {every[i]: centre[i] + offset for i, offset in zip(chosen, offsets, strict=True)}
        return {SIGMA: np.sqrt(self.rss / self.df) * stretch} | slopes, np.full(_DRAWS, 1 / _DRAWS)

    def probability(self, claim: Formula) -> float:
        """Exact where it compares sums of the slopes, as nearly every claim does."""
        draws, weights = self.draws(claim.names)
        every, centre, root = self._in_units
        if claim.operation in ("<", "<=", ">", ">=") and claim.names <= set(every):
            gap = values_at(applied("-", *claim.parts[:: 1 if ">" in claim.operation else -1]), draws)
            at = [every.index(name) for name in sorted(claim.names)]
            scales = np.linalg.norm(root[at], axis=1)
            x = np.column_stack(
                [np.ones(_DRAWS), *((draws[every[i]] - centre[i]) / s for i, s in zip(at, scales, strict=True))]
            )
            fitted = np.linalg.lstsq(x, np.nan_to_num(gap), rcond=None)[0]
            if np.abs(x @ fitted - gap).max() < 1e-7 * gap.std():
                return float(special.stdtr(self.df, fitted[0] / np.linalg.norm(fitted[1:] / scales @ root[at])))
        return sampled_share(float(weights @ values_at(claim, draws)))

    def simulate(self, cases: Observations, random: "np.random.Generator") -> tuple[dict[str, float], Array]:
        names, centre, root = self._in_units
        stretch = np.sqrt(self.df / random.chisquare(self.df))
        sigma, offsets = float(np.sqrt(self.rss / self.df) * stretch), stretch * random.standard_normal(self.k)
        slopes = self.slopes + self.inverse @ offsets * sigma / stretch
        means = self.mean + slopes[0] + slopes[1:] @ self.design.matrix(cases)
        coefficients = dict(zip(names, (centre + root @ offsets).tolist(), strict=True)) | {SIGMA: sigma}
        return coefficients, means + sigma * random.standard_normal(len(cases))

    @cached_property
    def _in_units(self) -> tuple[list[str], Array, Array]:
        """The coefficients' names and centres, and a square root of their Student-t's scale matrix."""
        units = self.design.units()
        to_units = np.block([[1.0, units.origin], [np.zeros((self.k - 1, 1)), units.changes]])
        centre = to_units @ self.slopes
        centre[0] += self.mean
        return [INTERCEPT, *units.names], centre, to_units @ self.inverse * np.sqrt(self.rss / self.df)

    def _centre_and_leverage(self, cases: Observations) -> tuple[Array, Array]:
        centre, leverage = np.empty(len(cases)), np.empty(len(cases))
        for part in self.design.in_parts(cases):
            matrix = self.design.matrix(cases.take(part))
            whitened = self.inverse[1:].T @ matrix + self.inverse[0][:, None]
            centre[part] = self.mean + self.slopes[0] + self.slopes[1:] @ matrix
            leverage[part] = np.einsum("ij,ij->j", whitened, whitened)
        return centre, leverage

    def _predictive(self, centre: Array, rss: Broadcastable, inflation: Array, n: int) -> Known:
        if self.spec.normal_approximation:
            return Known(Normal, {"mean": centre, "sd": np.sqrt(rss / n * inflation)})
        df = float(n - self.k)
        return Known(StudentT, {"center": centre, "scale": np.sqrt(rss / df * inflation), "df": df})

    def _cut(self, distribution: Known) -> Forecasts:
        scale, (family, arguments) = self.spec.scale, distribution
        assert scale
        cases, step = len(next(iter(arguments.values()))), max(65_536 // len(scale.edges), 1)
        parts = (
            family(**{name: value[at : at + step] if np.ndim(value) else value for name, value in arguments.items()})
            for at in range(0, cases, step)
        )
        return Forecasts.of_rows(scale, np.hstack([log_bins(part, scale) for part in parts]))

    def _perfect_fit(self, place: str) -> BayesError:
        return BayesError(
            f"the model fits column {quoted(self.spec.outcome)} exactly, so the size of its errors cannot be learned",
            "Check that the outcome varies, and that no predictor is a copy of it.",
            place,
        )


def _summaries(known: Known, kind: IntervalKind) -> dict[str, Array]:
    """The density is symmetric, so its HDI is its equal-tailed interval."""
    family = known.in_doubles()
    mean, variance = family.moments()
    levels = {"median": 0.5, "interval_low": (1 - kind.mass) / 2, "interval_high": (1 + kind.mass) / 2}
    levels |= {quantile_name(level): level for level in kind.quantiles}
    quantiles = {name: np.asarray(family.quantile(p, 1 - p)) for name, p in levels.items()}
    return {"mean": mean, "sd": np.sqrt(variance)} | quantiles
