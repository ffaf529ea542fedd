"""Isotonic regression of frequencies on probabilities.

scipy has one, but importing it takes longer than scoring a million forecasts does.
"""

from collections.abc import Sequence
from typing import NamedTuple

from bayescli.lazy import Array, np

_EXACT_UP_TO, _BINS, _DECIMALS = 100_000, 1 << 16, 10_000
# A bin with more than this share of the cases is not pooled, which keeps a score within 1e-4.
_CROWDED = 5e-5


class Tally(NamedTuple):
    """Some probabilities, how many cases each was given in (None for one), and in how many the event happened."""

    stated: Array
    cases: Array | None
    hits: Array

    @property
    def weights(self) -> Array:
        return np.ones(len(self.stated)) if self.cases is None else self.cases


def together(parts: Sequence[Tally]) -> Tally:
    cases = None if all(each.cases is None for each in parts) else np.concatenate([each.weights for each in parts])
    return Tally(np.concatenate([each.stated for each in parts]), cases, np.concatenate([each.hits for each in parts]))


def pooled(parts: Sequence[Tally]) -> Tally:
    """In rising order, with equal probabilities as one; and where they are very many, nearly equal ones too."""
    if sum(len(each.stated) for each in parts) <= _EXACT_UP_TO:
        return _distinct(together(parts))
    if rounded := _in_decimals(parts):
        return rounded
    stated, weights, hits = together(parts)
    bins = (stated * _BINS).astype(np.intp)
    cases, happened = np.bincount(bins, weights), np.flatnonzero(hits)
    crowded = cases > _CROWDED * cases.sum()
    kept = np.flatnonzero((cases > 0) & ~crowded)
    found = Tally((kept + 0.5) / _BINS, cases[kept], np.bincount(bins[happened], hits[happened], len(cases))[kept])
    if not crowded.any():
        return found
    rows = np.flatnonzero(crowded[bins])
    found = _distinct(together([found, Tally(stated[rows], None if weights is None else weights[rows], hits[rows])]))
    before = np.cumsum(found.weights) - found.weights
    heavy = found.weights * _BINS > before[-1]
    firsts = (np.diff(np.floor(before * (_BINS / found.weights.sum())), prepend=-1) > 0) | heavy
    return _merged(found, np.flatnonzero(firsts))


def _in_decimals(parts: Sequence[Tally]) -> Tally | None:
    """Published forecasts have few decimals, and can be counted without sorting."""
    sums = np.zeros((2, _DECIMALS + 1))
    for stated, weights, hits in parts:
        scaled = stated * _DECIMALS
        nearest = np.rint(scaled)
        if np.abs(scaled - nearest).max() > 1e-11:
            return None
        bins, happened = nearest.astype(np.intp), np.flatnonzero(hits)
        sums += np.bincount(bins, weights, _DECIMALS + 1), np.bincount(bins[happened], hits[happened], _DECIMALS + 1)
    kept = np.flatnonzero(sums[0])
    return Tally(kept / _DECIMALS, *sums[:, kept])


def isotonic(tally: Tally) -> tuple[Array, Tally]:
    """By pooling adjacent violators: where each block starts in a rising tally, and the blocks."""
    starts = np.arange(len(tally.stated))
    while len(starts) > 1:
        frequencies = tally.hits / tally.weights
        firsts = np.flatnonzero(np.append(True, frequencies[1:] > frequencies[:-1]))
        if len(firsts) > 0.9 * len(starts):
            break
        starts, tally = starts[firsts], _merged(tally, firsts)
    # What is left could take a pass for each block, so it is done one by one.
    blocks: list[tuple[int, float, float]] = []
    for first, (cases, hits) in enumerate(zip(tally.weights.tolist(), tally.hits.tolist(), strict=True)):
        while blocks and blocks[-1][2] * cases >= hits * blocks[-1][1]:
            first, more_cases, more_hits = blocks.pop()
            cases, hits = cases + more_cases, hits + more_hits
        blocks.append((first, cases, hits))
    firsts = np.array([first for first, _, _ in blocks])
    return starts[firsts], _merged(tally, firsts)


def _distinct(tally: Tally) -> Tally:
    order = np.argsort(tally.stated)
    tally = Tally(tally.stated[order], tally.weights[order], tally.hits[order])
    return _merged(tally, np.flatnonzero(np.diff(tally.stated, prepend=-1) > 0))


def _merged(tally: Tally, firsts: Array) -> Tally:
    cases, hits = (np.add.reduceat(each, firsts, dtype=float) for each in (tally.weights, tally.hits))
    return Tally(tally.stated[firsts], cases, hits)
