"""Time `bayes` and its peers side by side, as whole processes, and check that their answers agree.

    python benchmarks/run.py [--runs N] [WORD ...]

Run it with the Python that `bayes` is installed in. WORDs choose rows by their name. Linux and macOS only.
"""

import argparse
import csv
import json
import os
import platform
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from math import isclose
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).resolve().parent
WORK = HERE / ".work"
BAYES = Path(sys.executable).parent / "bayes"
# Each peer has an environment with only these in it. Some import whatever is installed beside them, and start slowly.
PACKAGES = {
    "empiricaldist": "empiricaldist scipy",
    "pyAgrum": "pyagrum",
    "lea": "lea",
    "empty typer command": "typer<0.29 pyyaml",
    "numpy script": "numpy",
    "numpy and json": "numpy",
    "yaml.safe_load alone": "pyyaml",
    "statsmodels and pandas": "statsmodels pandas scipy",
    "pandas and scoringrules": "pandas scoringrules",
    "import scipy.special": "scipy",
    "pandas and bayesian-testing": "pandas bayesian-testing",
    "pandas script": "pandas",
    "hmmlearn": "hmmlearn",
    "PyMC": "pymc",
    "bambi": "bambi matplotlib<3.11",
}


def document(path):
    return json.loads(path.read_text())


def at(*keys):
    def pick(path):
        value = document(path)
        for key in keys:
            value = value[key]
        return list(value.values()) if isinstance(value, dict) else value

    return pick


def some_steps(path):
    with path.open() as file:
        steps = [json.loads(line) for n, line in enumerate(file, 1) if n % 10_000 == 0]
    return [x for s in steps for x in (s["n"], s["total"], *s["posterior"].values(), s["posterior_predictive"]["H"])]


def some_bins(path):
    with path.open() as file:
        rows = [row for n, row in enumerate(csv.DictReader(file)) if n % 1000 == 0]
    return [float(row[key]) for row in rows for key in (*"01234", "leakage_below", "leakage_above")]


def scores(path):
    [model] = document(path)["models"]
    parts = [each["miscalibration"] for each in model["decomposition"].values()]
    return [*(model[key] for key in ("log_score", "brier", "rps")), *parts]


def best_arms(path):
    return [group["parameters"]["p"]["highest"] for _, group in sorted(document(path)["groups"].items())]


def some_patients(path):
    with path.open() as file:
        rows = [row for n, row in enumerate(csv.DictReader(file)) if n % 1000 == 0]
    return [value for row in rows for value in (float(row["ill"]), row["best"] == "treat")]


def weather(path):
    return [document(path)["log_evidence"], document(path)["posterior"]["rain"]]


def schools(path):
    found = document(path)
    return [
        *(found["parameters"][name]["mean"] for name in ("mu", "tau")),
        found["groups"]["A"]["parameters"]["theta"]["mean"],
    ]


class Row(NamedTuple):
    name: str
    command: str
    peer: str
    peer_command: str
    # How to read the same numbers from each output; None where the peer gives none to compare.
    ours: Callable | None = None
    theirs: Callable = document
    # How far apart they may be, where one side is sampled or binned.
    within: float = 1e-9


COINS = "update example:coins --data H"
GRID = "predict grid.yaml --counts H=140,T=110 --next 20 --of H --json"
NEXT = at("predictions", 0, "count", "probabilities")
SMALL = "--data-file hundred.csv --at x0=-2,x1=-2 --at x0=2,x1=2 --json"
LARGE = "--data-file million.csv --json --at " + ",".join(f"x{i}=1" for i in range(10))
LOGISTIC = "predict logistic.yaml --at x0=1,x1=1 --json"
SCIPY = "-c 'import scipy.special'"
ROWS = [
    Row("Three coins, JSON", f"{COINS} --json", "empiricaldist", "coins_empiricaldist.py", at("posterior")),
    Row("Three coins, JSON", f"{COINS} --json", "pyAgrum", "coins_pyagrum.py", at("posterior")),
    Row("Three coins, JSON", f"{COINS} --json", "lea", "coins_lea.py", at("posterior")),
    Row("Three coins, JSON", f"{COINS} --json", "empty typer command", "empty_typer.py"),
    Row("Three coins, table", COINS, "empty typer command", "empty_typer.py"),
    Row(
        "10 million labels",
        "update example:coins --data-file labels.txt --json",
        "numpy script",
        "labels_numpy.py labels.txt",
        at("log_posterior"),
    ),
    Row(
        "300,000 steps, JSON Lines",
        "update example:coins --data-file steps.txt --format jsonl",
        "numpy and json",
        "steps_numpy.py steps.txt",
        some_steps,
        some_steps,
    ),
    Row("1,000,001-point grid, next 20", GRID, "empiricaldist", "grid_empiricaldist.py", NEXT),
    Row("1,000,001-point grid, next 20", GRID, "numpy script", "grid_numpy.py", NEXT),
    Row("Spec of 2,000 by 50", "update wide.yaml --data o1 --json", "yaml.safe_load alone", "safe_load.py wide.yaml"),
    Row(
        "Linear, 100,000 cases to CSV",
        "predict linear.yaml --data-file train.csv --cases cases.csv --format csv",
        "statsmodels and pandas",
        "linear_statsmodels.py train.csv cases.csv",
        some_bins,
        some_bins,
    ),
    Row(
        "Score 1,000,000 forecasts",
        "score --forecasts forecasts.csv --column saw --json",
        "pandas and scoringrules",
        "score_scoringrules.py forecasts.csv",
        scores,
        within=1e-4,
    ),
    Row(
        "Four arms, 5,000,000 rows",
        "update example:rate --data-file arms.csv --column bought --by arm --json",
        "pandas and bayesian-testing",
        "arms_bayesian_testing.py arms.csv",
        best_arms,
        within=0.015,
    ),
    Row(
        "500,000 cases to CSV",
        "decide triage.yaml --cases patients.csv --format csv",
        "pandas script",
        "cases_pandas.py patients.csv",
        some_patients,
        some_patients,
    ),
    Row(
        "1,000,000 steps that change",
        "update weather.yaml --data-file umbrellas.txt --json",
        "hmmlearn",
        "change_hmmlearn.py umbrellas.txt",
        weather,
    ),
    Row(
        "Eight schools",
        "update schools.yaml --data-file schools.csv --json",
        "PyMC",
        "schools_pymc.py schools.csv",
        schools,
        within=0.6,
    ),
    Row(
        "Logistic, 1,000 rows",
        LOGISTIC,
        "bambi",
        "logistic_bambi.py logistic.csv",
        lambda path: at("predictions", 0, "probabilities")(path)[1:],
        within=0.01,
    ),
    Row("Logistic, 1,000 rows", LOGISTIC, "import scipy.special", SCIPY),
    Row("Ordinal, 100 rows", f"predict ordinal2.yaml {SMALL}", "import scipy.special", SCIPY),
    Row("Multinomial, 100 rows", f"predict multinomial2.yaml {SMALL}", "import scipy.special", SCIPY),
    Row("Multinomial, 100 rows", f"predict multinomial2.yaml {SMALL}", "R's MNP", "multinomial_mnp.R hundred.csv"),
    Row("Ordinal, 1,000,000 rows", f"predict ordinal10.yaml {LARGE}", "none", ""),
    Row("Multinomial, 1,000,000 rows", f"predict multinomial10.yaml {LARGE}", "none", ""),
]
# Each of these is to take no more than ten times as long as importing scipy.special, in 300 MB.
AT_SIZE = {
    "1,000 pooled groups": "update example:pooled_rate --data-file wards.csv --column died --by ward --json",
    "Score 100 counts, 100 by 99 grid": "score bursts.yaml --data-file bursts.txt --json",
    "Predict from the same": "predict bursts.yaml --data-file bursts.txt --json",
    "Score 100 tanks of up to 10,000": "score tanks.yaml --data-file tanks.txt --json",
    "Score 20,000 data, 10,000 outcomes": "score words.yaml --data-file words.txt --json",
    "Dirichlet of 10,000 outcomes": "update shares.yaml --data-file words.txt --json",
    "1,000 experiments, 5,000 lines": "update tests1000.yaml --data-file tests.txt --json",
    "Decide among 10,000 experiments": "decide tests10000.yaml --json",
    "Linear, 900 categories, 100,000 rows": "update shops.yaml --json",
    "5 values, 1,000 by 1,000 normal grid": "update normal.yaml --data 4,6,5.5,3,5",
    "5 values, Student-t grid of 50 cubed": "update student.yaml --data 4,6,5.5,3,5",
    "200,000 cases to JSON": "predict linear.yaml --data-file train.csv --cases many_cases.csv --json",
    "Leave one out, ordinal, 30 rows": "score ordinal2.yaml --data-file thirty.csv --loo --json",
    "Leave one out, multinomial, 30 rows": "score multinomial2.yaml --data-file thirty.csv --loo --json",
    "1,000 steps of a grid as CSV": "update bias.yaml --data-file bias.txt --steps --format csv",
}
ROWS += [Row(f"At size: {name}", command, "import scipy.special", SCIPY) for name, command in AT_SIZE.items()]


def prepare():
    WORK.mkdir(exist_ok=True)
    if not (WORK / "thirty.csv").exists():
        # In a process of its own: a child's peak memory starts from its parent's.
        subprocess.run([sys.executable, HERE / "inputs.py", WORK], check=True)


def peer_python(peer):
    """Its environment is built at first use, and again if its packages change."""
    folder = WORK / "peers" / re.sub(r"\W+", "-", PACKAGES[peer])
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *PACKAGES[peer].split()], check=True)
        (folder / "ready").touch()
    return python


def peer_arguments(row):
    """None if there is no peer, or R and MNP are not installed."""
    first, *rest = shlex.split(row.peer_command) or [""]
    if first.endswith(".R"):
        found = (
            shutil.which("Rscript")
            and not subprocess.run(["Rscript", "-e", "library(MNP)"], capture_output=True).returncode
        )
        return ["Rscript", HERE / "peers" / first, *rest] if found else None
    if not first:
        return None
    return [peer_python(row.peer), HERE / "peers" / first if first.endswith(".py") else first, *rest]


def timed(arguments, output):
    """Seconds of wall time, and peak megabytes."""
    environment = {k: v for k, v in os.environ.items() if k not in ("PYTHONUNBUFFERED", "PYTHONDONTWRITEBYTECODE")}
    with output.open("wb") as out, (WORK / "errors").open("wb") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(arguments, cwd=WORK, stdout=out, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"{arguments} failed:\n{(WORK / 'errors').read_text()}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def measure(row, runs):
    sides = {WORK / "ours.out": [BAYES, *shlex.split(row.command)], WORK / "theirs.out": peer_arguments(row)}
    results = {output: [] for output, arguments in sides.items() if arguments}
    # The first round warms the caches, and is dropped. Short commands are noisy, so they get more rounds.
    while len(results[WORK / "ours.out"]) <= runs or sum(s for each in results.values() for s, _ in each) < runs:
        for output, times in results.items():
            times.append(timed(sides[output], output))
    if row.ours:
        pairs = zip(row.ours(WORK / "ours.out"), row.theirs(WORK / "theirs.out"), strict=True)
        if not all(isclose(a, b, rel_tol=1e-5, abs_tol=row.within) for a, b in pairs):
            sys.exit(f"{row.name}: bayes and {row.peer} disagree")
    return [(statistics.median(s for s, _ in times[1:]), max(mb for _, mb in times)) for times in results.values()]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    prepare()
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | bayes | Peer | Peer's time | Peer ÷ bayes | Answers |\n|---|---|---|---|---|---|")
    for row in ROWS:
        if not options.words or any(word.lower() in row.name.lower() for word in options.words):
            measured = measure(row, options.runs)
            ours, *theirs = (f"{seconds:.3f} s, {megabytes:.0f} MB" for seconds, megabytes in measured)
            ratio = f"{measured[1][0] / measured[0][0]:.2f}" if theirs else ""
            cells = [row.name, ours, row.peer, "".join(theirs), ratio, "agree" if row.ours else ""]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
