"""What a teacher needs: short tables, worked solutions, worksheets, slides, pictures and a way past first guesses."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from conftest import close, spec, write
from scipy import stats

import bayescli
from bayescli.api.lesson import Lesson
from bayescli.api.options import Options
from bayescli.api.session import Session
from bayescli.lazy import logarithms_of_zero
from bayescli.render import terminal
from bayescli.render.numbers import Style
from bayescli.report.tables.steps import predictive_blocks, step_blocks
from bayescli.results.view import Audience

GRID = {
    "outcomes": ["H", "T"],
    "parameters": {"p": {"grid": {"from": 0, "to": 1, "points": 1000}}},
    "likelihood": {"H": "p"},
}
IQ = {"parameters": {"mu": "normal(100, 15)"}, "likelihood": "normal(mu, 10)"}


def words(text):
    return " ".join(text.split())


def cells(markdown):
    return [
        [cell.strip() for cell in line.strip("|").split("|")] for line in markdown.splitlines() if line.startswith("|")
    ]


def test_equally_likely_outcomes_share_a_row(bayes):
    rows = cells(bayes.text("update", "example:dice", "--show", "predictive", "--fractions", "-f", "markdown"))
    assert rows[2:4] == [["1 to 4, each", "27/200"], ["5 and 6, each", "17/200"]]
    assert len(bayes.text("update", "example:dice", "-d", "5,9").splitlines()) < 70
    assert "each" not in bayes.text("update", "example:dice", "--top", "all")


def test_a_fine_grid_shows_the_shape(bayes):
    text = bayes.text("update", spec(GRID), "--counts", "H=13,T=7", "--show", "bayes", "-f", "markdown")
    rows, p = cells(text)[2:-1], np.linspace(0, 1, 1000)
    posterior = p**13 * (1 - p) ** 7 / (p**13 * (1 - p) ** 7).sum()
    assert 6 <= len(rows) <= 12
    for label, *_, found in rows:
        low, high = map(float, label.removeprefix("p=").split(" to "))
        assert float(found) == close(posterior[(p > low - 6e-4) & (p < high + 6e-4)].sum(), 0.05)
    assert sum(float(row[1]) for row in rows) == close(1)
    assert "in one order" in text


@pytest.mark.parametrize(
    "model, data",
    [
        ("example:coins", "H T"),
        ("example:dice", "5 9"),
        ("example:coin_bias", "H T"),
        ("example:poisson_rate", "3 12"),
        ("example:test_chain", "exam=abnormal"),
        ("example:mean", "1 2 4"),
        (GRID, "H T"),
        (
            {"parameters": {"n": {"grid": {"from": 1, "to": 500, "step": 1}}}, "likelihood": "discrete_uniform(1, n)"},
            "60 30",
        ),
        ({"hypotheses": {f"h{i}": {"likelihood": f"poisson({i})"} for i in range(1, 20)}}, "4 9"),
    ],
)
def test_each_datum_fits_the_screen(model, data):
    with logarithms_of_zero():
        lesson = Lesson(Session(), bayescli.load(model), Options(), Audience(True, True), height=24)
        for datum in data.split():
            steps, view = lesson.take(datum, 1), lesson.opening.view
            blocks = [*step_blocks(steps, view), *predictive_blocks(steps[0].after, view, steps[0])]
            lines = "\n".join(terminal.render(blocks, Style(), terminal.Screen())).splitlines()
            # A blank line and the prompt follow.
            assert len(lines) + 2 <= 24, "\n".join(lines)
            assert max(map(len, lines)) <= 80


def test_undo_takes_back_one_datum():
    lesson = Lesson(Session(), bayescli.load("example:coins"), Options(), Audience(True, True), height=24)
    lesson.take("HT", 1)
    assert lesson.undo()[0] == "T"
    assert lesson.result().hypotheses.cells("posterior") == close([0.4, 0.24, 0.36])
    assert lesson.undo() == ("H", None)
    with pytest.raises(bayescli.BayesError, match="no typed datum"):
        lesson.undo()


def test_a_normal_is_worked_by_precisions_and_weights(bayes):
    text = words(bayes.text("update", spec(IQ), "-d", "120,130", "--no-steps", "--explain"))
    variance = 1 / (1 / 225 + 2 / 100)
    assert "prior precision = 1 ÷ 15² = 0.004444 data precision = 2 ÷ 10² = 0.02" in text
    assert f"mean = {variance / 225:.4f} × 100 + {variance * 0.02:.4f} × 125" in text
    assert f"variance = 1 ÷ 0.02444 = {variance:.2f}" in text


@pytest.mark.parametrize(
    "name, data, variance",
    [
        ("coin_bias", "H,H,T", stats.beta(4, 3).var()),
        ("poisson_rate", "3,8", stats.gamma(14, scale=1 / 3).var()),
        ("mean", "1,2,4,9,4", stats.t(4, 0, stats.sem([1, 2, 4, 9, 4])).var()),
    ],
)
def test_a_closed_form_gives_its_variance(bayes, name, data, variance):
    text = bayes.text("update", f"example:{name}", "-d", data, "--no-steps", "--explain")
    assert float(re.search(r"variance = .* = (\S+)", text)[1]) == close(variance, 1e-3)


def test_only_the_tables_asked_for(bayes):
    text = bayes.text(
        "update", "example:coins", "-d", "H", "--odds", "C", "--show", "Odds, likelihoods", "-f", "markdown"
    )
    assert re.findall(r"^\*\*(\w+)", text, re.MULTILINE) == ["Likelihoods", "Odds"]
    assert ["C", "0.25", "0.9", "0.1"] in cells(text)
    assert "It needs --odds" in bayes.error("update", "example:coins", "--show", "odds")
    assert "for reading" in bayes.error("update", "example:coins", "--show", "prior", "--json")
    assert "Calibration" not in bayes.text("score", "example:coins", "-d", "HT", "--show", "scores")
    assert "predictive" not in repr(bayescli.update("example:coins", data="H", show=["bayes"]))


@pytest.mark.parametrize(
    "name, data, given", [("coins", "H,T", "0.5 0.25 0.6 0.4 0.9 0.1"), ("coin_bias", "HHT", ""), ("dice", "5", "0.2")]
)
def test_a_worksheet_has_only_the_given_numbers(bayes, name, data, given):
    text = bayes.text("update", f"example:{name}", "-d", data, "--blank", "--explain", *["--tree"] * (name == "coins"))
    assert set(re.findall(r"\d+\.\d+", text)) == set(given.split())
    assert "______" in text
    assert "█" not in text


def test_a_two_way_table(bayes):
    two = {
        "parameters": {"a": {"values": [1, 2]}, "b": {"values": [1, 2, 3]}},
        "likelihood": "discrete_uniform(1, a * b)",
    }
    rows = cells(bayes.text("update", spec(two), "-d", 3, "--show", "joint", "--fractions", "-f", "markdown"))
    assert rows[2:] == [
        ["1", "0", "0", "4/9", "4/9"],
        ["2", "0", "1/3", "2/9", "5/9"],
        ["total", "0", "1/3", "2/3", "1"],
    ]
    rows = cells(bayes.text("update", "example:ab_test", "--show", "joint", "-f", "markdown"))
    expected = stats.beta(42, 960).cdf(float(rows[2][0].split()[-1])) * stats.beta(59, 943).cdf(
        float(rows[0][1].split()[-1])
    )
    assert float(rows[2][1]) == close(expected, 1e-3)


def test_several_specs_read_one_pipe(bayes):
    found = bayes.json("update", "example:coins", "example:coin_bias", "--data-file", "-", stdin="H\n")["models"]
    assert [(each["model"], each["posterior_predictive"]["H"]) for each in found] == [
        ("coins", 0.668),
        ("coin_bias", 0.6),
    ]
    assert ["H", "0.668", "0.6"] in cells(
        bayes.text("update", "example:coins", "example:coin_bias", "-d", "H", "-f", "markdown")
    )
    assert "Coefficients" in bayes.text("update", "example:linear", "example:ordinal")


def test_prior_likelihood_and_posterior_share_an_axis():
    [axes] = bayescli.update(IQ, data=[160], query="mu > 130").plot("mu").axes
    expected = [stats.norm(100, 15), stats.norm(160, 10), stats.norm(100 + 60 * 225 / 325, 150 / 325**0.5)]
    for line, curve in zip(axes.lines, expected, strict=True):
        assert line.get_ydata() == close(curve.pdf(line.get_xdata()), 0.01, 1e-6)
    assert axes.collections[0].get_paths()[0].vertices[:, 0].min() == close(130, 0, 0.5)


def test_a_joint_plot_has_the_joint_density():
    [axes] = bayescli.update("example:mean", data=[4, 6, 5.5, 3, 5, 4.4]).plot("joint").axes
    x, y = axes.collections[0].get_paths()[-1].vertices.mean(axis=0)
    assert (x, y) == close((4.65, np.std([4, 6, 5.5, 3, 5, 4.4]) * (6 / 7) ** 0.5), 0, 0.05)


@pytest.mark.parametrize(
    "models, data", [(["example:coins"], "HHT"), (["example:ab_test"], None), (["example:coin_bias", GRID], "HHT")]
)
def test_no_legend_lies_over_a_panel(models, data):
    figure = bayescli.update(*models, data=data).plot()
    figure.draw_without_rendering()
    legends = [axes.get_legend().get_window_extent() for axes in figure.axes if axes.get_legend()]
    assert legends
    assert not any(legend.overlaps(axes.get_window_extent()) for legend in legends for axes in figure.axes)


def test_a_wrong_panel_lists_the_right_ones(bayes):
    assert "p, predictive or trace" in bayes.error(
        "update", "example:coin_bias", "-d", "H", "--plot", "p.png", "--panel", "x"
    )


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex")
@pytest.mark.parametrize("form", ["beamer", "latex"])
@pytest.mark.parametrize("more", [("--fractions",), ("--blank",)])
def test_slides_and_worksheets_compile(bayes, form, more):
    if subprocess.run(["kpsewhich", "beamer.cls"], capture_output=True).returncode:
        pytest.skip("needs beamer")
    odd = "$x^2 & \\y_%"
    path = spec(
        {"title": odd, "outcomes": [odd, "T"], "parameters": {"theta": "beta(2, 2)"}, "likelihood": {odd: "theta"}}
    )
    bayes.text("update", path, "-d", "T,T", "--explain", "--query", "theta^2<=50%", "-f", form, "-o", "t.tex", *more)
    with open("t.tex") as file:
        assert re.search(r"\\int .*\\,d\\theta", file.read())
    log = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "t.tex"], capture_output=True, text=True, errors="replace"
    )
    assert log.returncode == 0 and "Overfull" not in log.stdout, log.stdout[-1500:]
    assert "$x^2 & \\y_%" in subprocess.run(["pdftotext", "t.pdf", "-"], capture_output=True, text=True).stdout


TWO = "outcomes: [H, T]\nhypotheses:\n  A: {%s}\n  B: {%s}\n"


@pytest.mark.parametrize(
    "text, line",
    [
        (TWO % ("likelihood: 3/4", "likelihood: 1/2"), "evidence: {seen: {A: 3/4, B: 1/2}}"),
        (TWO % ("odds: 1:10, likelihood: {H: 1}", "likelihood: {H: 0}"), "give A weight: 1, and the other weight: 10"),
        (TWO % ("likelihood: [0.3, 0.7]", "likelihood: {H: 0}"), "likelihood: {H: 0.3, T: 0.7}"),
        (TWO % ("prior: 1 in 1,000", "H: 0.5"), "likelihood: {H: 0.5}"),
        (TWO % ("likelihood:\u00a0{H: 1}", "likelihood: {H: 0}"), "A: {likelihood: {H: 1}}"),
        (
            (TWO % ("likelihood: {H: 1}", "likelihood: {H: 0}")).replace("  ", "\u00a0\u00a0"),
            ":3: this line has a non-breaking",
        ),
        ("parameters:\n  p ~ beta(2, 2)\nlikelihood: bernoulli(p)", "Write p: beta(2, 2)."),
        ("parameters:\n  q: beta(2, 2)\nlikelihood: binomial", "likelihood: binomial(10, q)"),
    ],
)
def test_a_refused_spec_shows_the_line_that_works(bayes, text, line):
    assert line in bayes.error("update", write("spec.yaml", text))


@pytest.mark.parametrize("typed", ["H=7,T=3", "7H,3T", "7 heads, 3 tails", "7/10", "H:7,T:3"])
def test_counts_typed_as_data(bayes, typed):
    assert "--counts H=7,T=3" in bayes.error("update", "example:coins", "-d", typed)


@pytest.mark.parametrize(
    ("command", "stated"),
    [
        ("decide example:next_test", ["ill: P(blood=high) = 98%", "loss of wait: ill 100, well 0", "costs: exam 0.5"]),
        ("predict example:coins -d H,T", ["C: P(H) = 0.9", "data: H,T"]),
        ("update example:rate --by page -d old=4/10,new=5/10", ["beta(1, 1)", "data: old=4/10,new=5/10"]),
    ],
)
def test_a_worksheet_states_its_problem(bayes, command, stated):
    text = bayes.text(*command.split(), "--blank")
    assert [line for line in stated if line not in text] == []


def test_the_working_adds_the_exposure_to_the_rate(bayes):
    model = spec({"parameters": {"r": "gamma(3, 2)"}, "likelihood": "poisson(r * t)", "predictors": ["t"]})
    assert "rate = 2 + 7 = 9" in bayes.text("update", model, "-d", "5@t=7", "--at", "t=3", "--explain")


def test_a_worksheet_does_not_rank_the_experiments(bayes):
    table = bayes.text("decide", "example:next_test", "--blank", "--show", "experiments")
    assert re.findall(r"^(\w+) +_", table, re.MULTILINE) == ["exam", "blood", "scan"]
