"""`import bayescli`."""

import copy
import csv
import doctest
import logging
import pickle
import subprocess
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import close, write
from scipy import stats

import bayescli
from bayescli.api import verbs
from bayescli.data.samples import sample

COIN = {"outcomes": ["H", "T"], "hypotheses": {"fair": {"likelihood": {"H": 0.5}}, "bent": {"likelihood": {"H": 0.9}}}}
MEAN = {
    "parameters": {"mu": {"prior": {"family": "normal", "mean": 0, "sd": 1}}},
    "likelihood": {"family": "normal", "mean": "mu", "sd": 1},
}
AT = {"sat": 400, "hgpa": 1}


def test_the_manual_and_the_docstrings_run():
    page = doctest.testfile(str(Path(__file__).parents[1] / "docs" / "python.md"), False, encoding="utf-8")
    for failed, tried in (page, doctest.testmod(bayescli), doctest.testmod(verbs)):
        assert tried and not failed


@pytest.mark.parametrize(
    ("command", "keywords"),
    [
        ("update example:coins -d H,T --odds A --words kent", {"data": ["H", "T"], "odds": "A", "words": "kent"}),
        ("update example:coins -d HHT --no-steps --top 2", {"data": "HHT", "steps": False, "top": 2}),
        ("update example:ab_test --query b>a --interval 0.5", {"query": "b>a", "interval": 0.5}),
        ("update example:linear", {}),
        ("predict example:coins --counts H=3 --next 4 --of H", {"counts": {"H": 3}, "next": 4, "of": "H"}),
        ("predict example:linear --at sat=400,hgpa=1 --cuts 0,2,4", {"at": AT, "cuts": [0, 2, 4]}),
        ("decide example:next_test --fractions", {"fractions": True}),
        ("score example:linear --folds 3", {"folds": 3}),
        ("check example:dice", {}),
    ],
)
def test_it_gives_what_the_command_gives(bayes, command, keywords):
    verb, spec, *_ = arguments = command.split()
    result = getattr(bayescli, verb)(spec, **keywords)
    assert result.to_dict() == bayes.json(*arguments)
    assert str(result).startswith(bayes.text(*arguments).rstrip("\n"))
    assert result._repr_markdown_().startswith(bayes.text(*arguments, "-f", "markdown"))


@pytest.mark.parametrize(
    "data",
    [
        ["H", None, "T", "H"],
        np.array(["H", "T", "H"]),
        (flip for flip in "HTH"),
        pd.Series(["H", None, "T", "H"], dtype="category"),
        pd.Series(["H", pd.NA, "T", "H"], dtype="string", index=[9, 3, 5, 1]),
        pl.Series(["H", None, "T", "H"], dtype=pl.Categorical),
        pa.chunked_array([["H", None], ["T", "H"]]),
    ],
    ids=type,
)
def test_a_column_of_any_kind(data):
    # 1/8 against 81/1000.
    assert bayescli.update(COIN, data=data, fractions=True).posterior["fair"] == "125/206"


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_a_table_of_any_kind(frame):
    table = frame({"id": [1, 2, 3, 4], "x": [1.25, float("nan"), None, 0.5], "n": [2, 1, 1, 3]})
    result = bayescli.update(MEAN, data=table, column="x", count_column="n")
    assert result.parameters["mu"]["mean"] == close((2 * 1.25 + 3 * 0.5) / 6)
    assert result.notes == ["data: skipped 2 missing observations"]


def test_a_frame_fits_as_its_file_does():
    spec = {"model": "linear", "outcome": "cgpa", "predictors": ["sat"]}
    students = pd.read_csv(sample("students.csv"))
    line = stats.linregress(students.sat, students.cgpa)
    fitted = bayescli.update(spec, data=students)
    cases = bayescli.predict(fitted, cases=pd.DataFrame({"sat": [600, 1200]})).predictions
    assert [case["mean"] for case in cases] == close([line.intercept + line.slope * sat for sat in (600, 1200)])


@pytest.mark.parametrize("kind", [pd.Categorical, lambda codes: pd.cut(codes, 3)])
def test_a_categorical_column_is_not_a_slope(kind):
    frame = pd.DataFrame({"y": [1, 2, 9, 10, 3, 4], "group": kind([1, 1, 2, 2, 3, 3])})
    fitted = bayescli.update({"model": "linear", "outcome": "y", "predictors": ["group"]}, data=frame)
    assert [each["estimate"] for each in fitted.coefficients[:3]] == close([1.5, 8, 2])


def test_learning_from_one_table_twice_is_noted():
    flips = ["H", "T"]
    assert "count twice" in bayescli.update(bayescli.update(COIN, data=flips), data=flips).notes[0]


def test_a_row_may_miss_1_by_a_doubles_rounding():
    result = bayescli.predict({"hypotheses": {"only": {"likelihood": {"H": np.array(0.7), "T": 1 - 0.7}}}})
    assert (result.predictions[0]["probabilities"]["H"], result.notes) == (close(0.7), [])


def test_a_float_is_the_decimal_that_it_prints_as():
    spec = {"hypotheses": {"a": {"prior": 0.1}, "b": {"prior": np.float64(0.2)}, "c": {"prior": Fraction(7, 10)}}}
    spec["evidence"] = {"clue": {"a": 1, "b": 1, "c": 1}}
    assert bayescli.update(spec, fractions=True).prior == {"a": "1/10", "b": "1/5", "c": "7/10"}


def test_a_result_carries_on_without_reading_its_data_again():
    write("flips.txt", "H\nH\n")
    first = bayescli.update(COIN | {"data_file": "flips.txt"}, data="T")
    Path("flips.txt").unlink()
    second = bayescli.update(first, data="H", fractions=True)
    assert (first.observations, second.observations) == (3, 4)
    assert Fraction(second.posterior["fair"]) == Fraction(625, 625 + 729)
    assert bayescli.update(write("saved.yaml", second.to_spec()), fractions=True).posterior == second.posterior


def test_a_model_is_not_changed_by_use():
    model = bayescli.load("example:ab_test")
    assert [bayescli.update(model, data="new=buy").observations for _ in range(2)] == [2001, 2001]


def test_a_result_cannot_be_changed():
    result = bayescli.update(COIN, data="H")
    with pytest.raises(AttributeError, match="cannot be changed"):
        result.posterior = {}
    with pytest.raises(TypeError, match="cannot be changed"):
        result.steps[0]["posterior"]["fair"] = 1
    with pytest.raises(TypeError, match="to_spec"):
        pickle.dumps(result)
    result.to_dict()["posterior"].clear()
    assert copy.deepcopy(result).posterior == close({"fair": 5 / 14, "bent": 9 / 14})


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"data": "X"}, "data: unknown outcome 'X'"),
        ({"data": ["H,T"]}, "data:1: unknown outcome 'H,T'"),
        ({"data": ["H"], "sheet": "flips"}, "`sheet` is for a workbook"),
        ({"data": pd.DataFrame({"a": ["H"], "b": ["T"]})}, "`column`"),
        ({"data": {"H", "T"}}, "a set cannot be data"),
        ({"data": {"H": 3}}, "use counts"),
        ({"counts": {"H": -1}}, "counts"),
        ({"data": "H", "hdi": True}, "`hdi` needs a parameter"),
        ({"explain": "no"}, "not True or False"),
    ],
)
def test_bad_input_is_explained_in_keywords(keywords, message):
    with pytest.raises(bayescli.BayesError, match=message) as caught:
        bayescli.update(COIN, **keywords)
    assert "--" not in str(caught.value)


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match="Did you mean 'counts'"):
        bayescli.update(COIN, count={"H": 1})


def test_impossible_data_have_an_error_of_their_own():
    with pytest.raises(bayescli.ImpossibleData):
        bayescli.update("example:dice", data=21)


def test_the_plot_shows_the_numbers():
    hypotheses, predictive, course = bayescli.update("example:coins", data="H").plot().axes
    assert [bar.get_height() for bar in hypotheses.patches] == close(
        [0.5, 0.25, 0.25, 0.25, 0.3, 0.45, 0.4, 0.24, 0.36]
    )
    assert [bar.get_height() for bar in predictive.patches] == close([0.625, 0.375, 0.668, 0.332])
    assert [list(line.get_ydata()) for line in course.lines] == [[0.5, 0.4], [0.25, 0.24], [0.25, 0.36]]


def test_the_plot_of_a_parameter_is_its_density():
    prior, _, posterior = bayescli.update(MEAN, data=[3]).plot().axes[0].lines
    assert prior.get_ydata() == close(stats.norm.pdf(prior.get_xdata()))
    assert posterior.get_ydata() == close(stats.norm.pdf(posterior.get_xdata(), 1.5, 0.5**0.5))


def calls():
    return [
        lambda: bayescli.update("example:dice", data=[6, 8] * 400),
        lambda: bayescli.predict("example:coin_bias", data="HHT", next=50, of="H"),
        lambda: bayescli.predict("example:ordinal", at=AT),
        lambda: bayescli.decide("example:ship_or_inspect"),
        lambda: bayescli.score(COIN, data=["H", "T"] * 100),
    ]


def test_nothing_is_printed_and_no_setting_changes(capfd):
    def settings():
        general = csv.field_size_limit(), sys.get_int_max_str_digits(), logging.getLogger("matplotlib").level
        return np.geterr(), dict(matplotlib.rcParams.copy()), np.random.get_state()[1].tolist(), general

    before = settings()
    with warnings.catch_warnings(action="error"):
        for result in (call() for call in calls()):
            assert str(result) and result.plot().axes
    assert settings() == before
    assert capfd.readouterr() == ("", "")


def test_threads_agree_with_one_at_a_time():
    with warnings.catch_warnings(action="error"), ThreadPoolExecutor(5) as pool:
        assert list(pool.map(lambda call: call(), calls() * 2)) == [call() for call in calls()] * 2


def test_a_small_problem_loads_nothing_heavy():
    script = "import bayescli, sys; bayescli.update('example:coins', data='H'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "bayescli.api.update" in loaded
    assert not {"numpy", "rich", "typer", "pyarrow"} & set(loaded)
    assert (Path(bayescli.__file__).parent / "py.typed").exists()


@pytest.mark.parametrize("form", ["latex", "beamer"])
def test_tex_is_the_commands(bayes, form):
    result = bayescli.update("example:coins", data="HT", explain=True)
    assert getattr(result, f"to_{form}")() == bayes.text("update", "example:coins", "-d", "HT", "--explain", "-f", form)
