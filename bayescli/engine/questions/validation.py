"""Scoring a model with predictors on rows that it has not seen."""

from __future__ import annotations

from collections.abc import Iterator
from math import log

from bayescli.engine.beliefs.base import Belief
from bayescli.engine.beliefs.kinds import prior_of
from bayescli.engine.membership import Membership
from bayescli.engine.score_totals import ScoreTotals
from bayescli.engine.scores import Predicted, case_scores, laplace_forecasts, level_counts
from bayescli.errors import BayesError, Note, Progress, UnseenCategory
from bayescli.lazy import Array, np
from bayescli.results.score import SCORES
from bayescli.spec.observations import GROUP, Observations
from bayescli.spec.types import RegressionSpec, Scale


def score_test(
    belief: Belief, scale: Scale | None, training: Observations, test: Observations, totals: ScoreTotals
) -> None:
    """`belief` has learned from `training`."""
    counts = level_counts(training, scale)[:, None].repeat(len(test), axis=1) if scale else None
    _add(totals, belief.against(test), test, counts)


def score_folds(
    spec: RegressionSpec, belief: Belief, rows: Observations, folds: int | None, totals: ScoreTotals, progress: Progress
) -> None:
    """`belief` has learned from all the rows. With no `folds`, one is left out at a time."""
    if rows.total < max(folds or 2, 2):
        found = f"{rows.total:,} rows are too few to split" + (f" into {folds:,} folds" if folds else "")
        raise BayesError(found, "Use fewer folds, or add rows.", rows.origin)
    try:
        if folds is not None and folds < rows.total:
            for done, (training, test) in enumerate(_folds(rows, folds)):
                progress(done, folds)
                fitted = prior_of(spec).update(training).posterior
                assert fitted, "no row is impossible under a regression"
                score_test(fitted, spec.scale, training, test, totals)
            return
        predicted = belief.left_out(progress)
    except BayesError as error:
        error.found = f"with some rows held out, {error.found}"
        if isinstance(error, UnseenCategory):
            error.remedy = "Merge or remove the rare category."
        raise
    counts = None
    if spec.scale:
        counts = level_counts(rows, spec.scale)[:, None] - (
            np.arange(len(spec.scale.labels))[:, None] == predicted.happened
        )
    _add(totals, predicted, rows, counts)


def _folds(rows: Observations, folds: int) -> Iterator[tuple[Observations, Observations]]:
    """Shuffled, since files are often sorted; seeded, so that every model and run has the same folds."""
    random = np.random.default_rng(0)
    if rows.weight is None:
        fold = random.permutation(len(rows)) % folds
        yield from ((rows.take(fold != k), rows.take(fold == k)) for k in range(folds))
        return
    # The observations that a row stands for are dealt out one by one.
    left = whole = np.asarray(rows.weight)
    for k in range(folds):
        held = random.binomial(left, 1 / (folds - k))
        left = left - held
        if 0 < held.sum() < rows.total:
            yield rows.with_weights(whole - held), rows.with_weights(held)


def _add(totals: ScoreTotals, predicted: Predicted, rows: Observations, training_counts: Array | None) -> None:
    weights = None if rows.weight is None else np.asarray(rows.weight, float)
    baseline = np.full((len(SCORES), len(rows)), np.nan)
    if training_counts is not None:
        baseline = case_scores(Predicted(laplace_forecasts(training_counts), predicted.happened))
    totals.add(predicted._replace(weights=weights), rows.place, baseline, Membership.of(rows))


def check_new(training: Observations, test: Observations, note: Note) -> None:
    """Rows can match by chance, as often as the training rows match each other. Far more than that is a copy."""
    known, new = _keys(training), _keys(test)
    distinct, which = np.unique(known, return_inverse=True)
    repeats = np.bincount(which, training.weight)
    matches = np.isin(new, distinct)
    chance = 1 - np.count_nonzero(repeats == 1) / (training.total + 1)
    whole_copy = training.total > 9 and np.array_equal(known, new) and training.weights == test.weights
    copied = matches.all() or (len(new) >= len(known) and np.array_equal(new[: len(known)], known))
    if whole_copy or (copied and matches.sum() * log(chance) < log(1e-4)):
        raise BayesError(
            "these test rows are the ones the model learned from, so they would flatter it",
            "Test on rows that are not in the training data, or cross-validate.",
            test.place(int(np.argmax(matches))),
        )
    if matches.sum() > len(new) * chance + 4 * (len(new) * chance) ** 0.5 + 2:
        place = test.place(int(np.argmax(matches)))
        note(f"{place}: {matches.sum():,} of the {len(new):,} test rows equal a training row; check that they are new")


def _keys(rows: Observations) -> Array:
    """A 64-bit hash of each row."""
    keys = np.zeros(len(rows), np.uint64)
    for column in (rows.outcome, *(column for name, column in rows.columns.items() if name != GROUP)):
        bits = np.fromiter(map(hash, column), np.int64) if column.dtype == object else column + 0.0
        keys = (keys ^ bits.view(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        keys ^= keys >> np.uint64(29)
    return keys
