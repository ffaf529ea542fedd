"""Writes sample_specs/rain.csv: a simulated year of two forecasters' probabilities of rain."""

import math
import random
from pathlib import Path


def logistic(x):
    return 1 / (1 + math.exp(-x))


def days():
    generator = random.Random(5)
    yield "day,season,careful,bold,rain"
    for day in range(1, 366):
        season, usual = ("summer", -1.2) if 90 < day <= 273 else ("winter", 0.2)
        log_odds = usual + 3.5 * (generator.random() + generator.random() - 1)
        # Both know the same. One says what it knows, and the other overstates it.
        careful, bold = (min(max(logistic(factor * log_odds), 0.01), 0.99) for factor in (1, 2.5))
        yield f"{day},{season},{careful:.2f},{bold:.2f},{'yes' if generator.random() < logistic(log_odds) else 'no'}"


FILES = {"rain.csv": "\n".join(days()) + "\n"}

if __name__ == "__main__":
    for name, text in FILES.items():
        (Path(__file__).parents[2] / "sample_specs" / name).write_text(text)
