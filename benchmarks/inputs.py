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


def write_lines(path, *lines):
    path.write_text("\n".join(line if isinstance(line, str) else "\n".join(map(str, line)) for line in lines) + "\n")


def write_table(path, **columns):
    rows = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    write_lines(path, ",".join(columns), (",".join(map(str, row)) for row in rows))


def make_jobs(folder: Path, seed=2):
    """For the work that is timed beside a peer."""
    random = np.random.default_rng(seed)
    arm = random.integers(0, 4, 5_000_000)
    bought = random.random(len(arm)) < np.array([0.0500, 0.0502, 0.0503, 0.0499])[arm]
    write_table(folder / "arms.csv", visitor=np.arange(len(arm)), arm=np.array(list("ABCD"))[arm], bought=1 * bought)
    tests = {"exam": ["abnormal", "normal", ""], "scan": ["positive", "negative", ""]}
    cases = {name: random.choice(results, 500_000) for name, results in tests.items()}
    write_table(folder / "patients.csv", id=np.arange(500_000), **cases)
    write_lines(
        folder / "triage.yaml",
        "experiments: {exam: [abnormal, normal], scan: [positive, negative]}",
        "hypotheses:",
        "  ill: {prior: 0.1, likelihood: {exam: {abnormal: 0.8}, scan: {positive: 0.95}}}",
        "  well: {prior: 0.9, likelihood: {exam: {abnormal: 0.2}, scan: {positive: 0.02}}}",
        "decision: {loss: {treat: {ill: 10, well: 20}, wait: {ill: 100, well: 0}}}",
    )
    wet = np.cumsum(random.random(1_000_000) < 0.3) % 2
    write_lines(folder / "umbrellas.txt", np.where(random.random(len(wet)) < np.where(wet, 0.9, 0.2), "yes", "no"))
    write_lines(
        folder / "weather.yaml",
        "outcomes: [yes, no]",
        "hypotheses: {rain: {likelihood: {yes: 0.9}}, dry: {likelihood: {yes: 0.2}}}",
        "transition: {rain: {rain: 0.7, dry: 0.3}, dry: {rain: 0.3, dry: 0.7}}",
    )
    # Rubin (1981). These are real.
    effects, errors = [28, 8, -3, 7, -1, 1, 18, 12], [15, 10, 16, 11, 9, 11, 10, 18]
    write_table(folder / "schools.csv", school=list("ABCDEFGH"), y=effects, se=errors)
    write_lines(
        folder / "schools.yaml",
        "{by: school, column: y, predictors: [se], shared: [mu, tau], likelihood: 'normal(theta, se)', parameters:",
        "  {mu: 'normal(0, 10)', tau: {prior: 'normal(0, 10)', from: 0}, theta: 'normal(mu, tau)'}}",
    )
    ward = random.integers(0, 1000, 100_000)
    write_table(folder / "wards.csv", ward=ward, died=1 * (random.random(len(ward)) < random.beta(6, 40, 1000)[ward]))
    x = random.normal(size=(2, 1000)).round(3)
    write_table(folder / "logistic.csv", x0=x[0], x1=x[1], y=1 * (random.logistic(size=1000) < 0.3 + x[0] - x[1] / 2))
    write_lines(
        folder / "logistic.yaml", "{model: logistic, outcome: y, predictors: [x0, x1], data_file: logistic.csv}"
    )


def make_large(folder: Path, seed=3):
    """For ordinary work at a large size, which has no peer."""
    random = np.random.default_rng(seed)

    def grid(name, start, end, points):
        return f"  {name}: {{grid: {{from: {start}, to: {end}, points: {points}}}}}"

    def spec(name, likelihood, *parameters):
        write_lines(folder / f"{name}.yaml", "parameters:", *parameters, f"likelihood: {likelihood}")

    spec("bursts", "negative_binomial(r, p)", grid("r", 1, 100, 100), grid("p", 0.01, 0.99, 99))
    write_lines(folder / "bursts.txt", random.negative_binomial(20, 0.5, 100))
    spec("tanks", "discrete_uniform(1, n)", grid("n", 1, 10_000, 10_000))
    write_lines(folder / "tanks.txt", random.integers(1, 7000, 100))
    spec("normal", "normal(mu, sigma)", grid("mu", 0, 10, 1000), grid("sigma", 0.1, 5, 1000))
    spec("student", "student_t(mu, sigma, df)", grid("mu", 0, 10, 50), grid("sigma", 0.1, 5, 50), grid("df", 1, 50, 50))
    spec("bias", "bernoulli(p)", grid("p", 0, 1, 101))
    write_lines(folder / "bias.txt", random.integers(0, 2, 1000))

    rows = random.multinomial(10**8 - 10**4, random.dirichlet(np.full(10_000, 2), 3)) + 1
    cells = (", ".join(f"w{k}: {n / 1e8:.8f}" for k, n in enumerate(row)) for row in rows)
    write_lines(
        folder / "words.yaml", "hypotheses:", (f"  h{i}: {{likelihood: {{{row}}}}}" for i, row in enumerate(cells))
    )
    write_lines(folder / "words.txt", (f"w{k}" for k in random.choice(10_000, 20_000, p=rows[0] / 1e8)))
    spec("shares", "p", f"  p: {{family: dirichlet, counts: {{{', '.join(f'w{k}: 1' for k in range(10_000))}}}}}")

    for size in (1000, 10_000):
        chances = random.uniform(0.3, 0.7, (2, size)).round(3)
        likelihoods = (", ".join(f"t{k}: {{pos: {p}}}" for k, p in enumerate(row)) for row in chances)
        write_lines(
            folder / f"tests{size}.yaml",
            f"experiments: {{{', '.join(f't{k}: [pos, neg]' for k in range(size))}}}",
            "hypotheses:",
            (f"  {name}: {{likelihood: {{{row}}}}}" for name, row in zip(("ill", "well"), likelihoods, strict=True)),
            "decision: {loss: {treat: {ill: 0, well: 1}, wait: {ill: 1, well: 0}}}",
        )
    write_lines(folder / "tests.txt", (f"t{k}={random.choice(['pos', 'neg'])}" for k in random.integers(0, 1000, 5000)))

    shop, x = random.integers(0, 900, 100_000), random.normal(size=100_000).round(3)
    sales = (random.normal(size=900)[shop] + x + random.normal(size=len(x))).round(3)
    write_table(folder / "shops.csv", shop=[f"s{k}" for k in shop], x=x, y=sales)
    write_lines(folder / "shops.yaml", "{model: linear, outcome: y, predictors: [shop, x], data_file: shops.csv}")
    write_rows(folder / "many_cases.csv", random, 200_000, 10, outcome=False)
    write_rows(folder / "thirty.csv", random, 30, 2)


if __name__ == "__main__":
    for each in (make, make_jobs, make_large):
        each(Path(sys.argv[1]))
