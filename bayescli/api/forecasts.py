"""`score --forecasts`: anyone's forecasts, as their files state them."""

import zlib
from collections.abc import Sequence
from functools import partial

from bayescli.api.models import names_of
from bayescli.api.options import CUTTING, Options
from bayescli.api.session import Session
from bayescli.data.files import Origin, display_name
from bayescli.data.forecasts import ForecastFile
from bayescli.engine.membership import Membership
from bayescli.engine.score_totals import ScoreTotals
from bayescli.engine.scores import Predicted, differing_outcomes, same_order
from bayescli.errors import BayesError
from bayescli.lazy import Array, np
from bayescli.spec.labels import code_of


def stated_totals(session: Session, origins: Sequence[Origin], options: Options) -> list[ScoreTotals]:
    not_here = ("test", "folds", "loo", *CUTTING, "set", "data", "counts", "data_file")
    options.refuse("is for a spec, not for --forecasts", *not_here)
    if options.column is None:
        raise BayesError("--forecasts needs to know which column says what happened", "Name it with --column.")
    namings, reading = options.outcomes or [], session.reading(options)
    several = len(origins) > 1 or len(namings) > 1
    every: dict[str, ScoreTotals] = {}
    orders: list[list[str]] = []
    checksums = set()
    for origin, stem in zip(origins, names_of(origins), strict=True):
        session.claim(origin)
        file = ForecastFile(origin, reading, options.column, namings, options.from_odds, options.by)
        own = []
        for forecaster in file.forecasters:
            by_column = len(namings) > 1 or (len(origins) == 1 and len(forecaster.columns) == 1)
            name = " ".join([stem] * (len(origins) > 1 or not by_column) + [forecaster.name] * by_column)
            name = name if name not in every else f"{name} {len(every) + 1}"
            orders.append(forecaster.outcomes)
            if sorted(map(code_of, orders[-1])) != sorted(map(code_of, orders[0])):
                raise differing_outcomes(next(iter(every)), orders[0], name, orders[-1])
            own.append(every.setdefault(name, ScoreTotals(name, several)))
        checksums.add(_add(file, own, orders[0], display_name(origin)))
        if len(checksums) > 1:
            found = f"the cases scored here, or what happened in them, are not those of {display_name(origins[0])}"
            remedy = "To be compared, the files need the same cases in the same order."
            raise BayesError(found, remedy, display_name(origin))
    ordered = same_order([[str(code_of(label)) for label in order] for order in orders])
    for totals in every.values():
        for each in (totals, *totals.groups.values()):
            each.ordered = ordered
    if len({frozenset(totals.groups) for totals in every.values()}) > 1:
        raise BayesError("these files do not have the same groups", "Spell them alike.", "--by")
    return list(every.values())


def _add(file: ForecastFile, every: Sequence[ScoreTotals], outcomes: list[str], name: str) -> int:
    """Each forecaster's, in this order of the outcomes. It gives a checksum of the cases."""
    checksum, size = 0, len(outcomes)
    for stated in file.blocks():
        groups = stated.groups and Membership(*stated.groups)
        for forecaster, totals, p, happened in zip(file.forecasters, every, *stated[:2], strict=True):
            leaked = (p[size], p[size + 1]) if len(p) > size else None
            order = [list(map(code_of, forecaster.outcomes)).index(code_of(label)) for label in outcomes]
            p, happened = (p[:size], happened) if order == sorted(order) else (p[order], np.argsort(order)[happened])
            predicted = Predicted(p, happened, outcomes, leaked=leaked, weights=stated.weights)
            totals.add(predicted, partial(_place, name, stated.lines), None, groups)
        cases = stated.cases * size + happened
        checksum = zlib.crc32(
            np.column_stack([cases, *([] if stated.weights is None else [stated.weights])]).tobytes(), checksum
        )
    return checksum


def _place(name: str, lines: Array, case: int) -> str:
    return f"{name}:{lines[case]}"
