"""For typed data that were refused: the words that would have worked."""

import re
from contextlib import suppress

from bayescli.data.vocabulary import Vocabulary
from bayescli.errors import BayesError
from bayescli.spec.labels import folded

_COUNTED = (r"(?P<label>.+?) *[=:*x×] *(?P<times>\d+)", r"(?P<times>\d+) *[*x×]? *(?P<label>\D.*)")


def as_counts(text: str, vocabulary: Vocabulary) -> str | None:
    """`H=7,T=3`, from `7H,3T`, `7 heads, 3 tails`, `H:7,T:3`, `7,3` or `7/10`."""
    outcomes = list(vocabulary.labels().labels)
    pieces = [piece.strip() for piece in re.split(r",| and ", text[:1000])]
    if (share := re.fullmatch(r"(\d+) *(?:/|of|out of|in) *(\d+)", text.strip())) and len(outcomes) == 2:
        hits, trials = map(int, share.groups())
        pieces = [str(hits), str(trials - hits)]
    if len(pieces) == len(outcomes) and all(map(str.isdigit, pieces)):
        return ",".join(f"{outcome}={times}" for outcome, times in zip(outcomes, pieces, strict=True))
    pairs = []
    for piece in pieces:
        ways = (parts for form in _COUNTED if (parts := re.fullmatch(form, piece)))
        pairs += [f"{label}={parts['times']}" for parts in ways if (label := _outcome(parts["label"], vocabulary))][:1]
    return ",".join(pairs) if len(pairs) == len(pieces) else None


def remedy_for(text: str, vocabulary: Vocabulary) -> str | None:
    if counts := as_counts(text, vocabulary):
        return f"If these are counts, write --counts {counts}."
    if re.fullmatch(r".+\.(csv|tsv|txt|xlsx|json|jsonl|parquet)", text.strip().lower()):
        return f"For a file, write --data-file {text.strip()}."
    labels = [_outcome(word, vocabulary) for word in re.split(r"[,\s]+", text[:1000].strip())]
    return f"Write --data {','.join(filter(None, labels))}." if all(labels) else None


def _outcome(word: str, vocabulary: Vocabulary) -> str | None:
    """`heads` is H, if no other outcome begins so."""
    with suppress(BayesError):
        if datum := vocabulary.find(word):
            return str(datum)
    own = folded(word)
    fits = [
        each
        for each in vocabulary.labels().labels
        if own and (own.startswith(folded(each)) or folded(each).startswith(own))
    ]
    return fits[0] if len(fits) == 1 and own.isalpha() else None
