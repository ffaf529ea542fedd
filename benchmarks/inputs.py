"""Simulated inputs for the benchmarks, from one seed."""

import sys
from pathlib import Path

import numpy as np


def write_rows(path, random, rows, predictors, outcome=True):
    x = random.normal(size=(rows, predictors))
    y = np.clip(2 + x @ np.full(predictors, 0.6 / predictors**0.5) + random.normal(0, 0.6, rows), 0, 4)
    names = [f"x{i}" for i in range(predictors)]
    table, names = (np.column_stack([x, y]), [*names, "y"]) if outcome else (x, names)
    np.savetxt(path, table, "%.4f", ",", header=",".join(names), comments="")


def write_spec(path, model, predictors):
    names = ", ".join(f"x{i}" for i in range(predictors))
    path.write_text(f"{{model: {model}, outcome: y, predictors: [{names}], levels: [0, 1, 2, 3, 4]}}\n")


def make(folder: Path, seed=1):
    random = np.random.default_rng(seed)
    for name, count in (("labels.txt", 10_000_000), ("steps.txt", 300_000)):
        # Close to where two of the coins explain the data equally well, so the posterior keeps moving.
        (folder / name).write_bytes(np.where(random.random(count) < 0.5503, b"H\n", b"T\n").tobytes())
    (folder / "grid.yaml").write_text(
        "outcomes: [H, T]\nparameters:\n  p: {grid: {from: 0, to: 1, points: 1000001}}\nlikelihood: {H: p}\n"
    )
    lines = ["hypotheses:"]
    for i in range(2000):
        row = random.multinomial(10**6 - 50, random.dirichlet(np.ones(50))) + 1
        lines += [f"  h{i}:", "    likelihood:", *(f"      o{k}: {n / 1e6:.6f}" for k, n in enumerate(row))]
    (folder / "wide.yaml").write_text("\n".join(lines) + "\n")
    write_rows(folder / "train.csv", random, 100_000, 10)
    write_rows(folder / "cases.csv", random, 100_000, 10, outcome=False)
    write_rows(folder / "hundred.csv", random, 100, 2)
    write_rows(folder / "million.csv", random, 1_000_000, 10)
    write_spec(folder / "linear.yaml", "linear", 10)
    for model in ("ordinal", "multinomial"):
        write_spec(folder / f"{model}2.yaml", model, 2)
        write_spec(folder / f"{model}10.yaml", model, 10)
    p = (random.multinomial(10_000 - 5, random.dirichlet(np.full(5, 2), 1_000_000)) + 1) / 10_000
    saw = np.array(list("abcde"))[(p.cumsum(axis=1)[:, :-1] < random.random((len(p), 1))).sum(axis=1)]
    rows = (",".join(map(str, [*row, outcome])) for row, outcome in zip(p.tolist(), saw, strict=True))
    (folder / "forecasts.csv").write_text("a,b,c,d,e,saw\n" + "\n".join(rows) + "\n")


if __name__ == "__main__":
    make(Path(sys.argv[1]))
