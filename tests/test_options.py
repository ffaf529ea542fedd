"""Every option, with every verb and kind of spec, changes the answer or says why it does not."""

import os

import pytest
from conftest import spec

from bayescli.cli.app import VERBS
from bayescli.cli.help import HEADINGS

KINDS = {
    "example:next_test": "scan=positive",
    "example:monty_hall": "opens_B",
    "example:coin_bias": "H,H,T",
    "example:fair_or_biased": "H,H,T,H,H",
    "example:dice": "3,5",
    "example:poisson_rate": "3,9",
    "spec.yaml": "0.5,1",
    "example:linear": None,
}
OPTIONS = [
    *("--digits 2", "--fractions", "--top 1", "--explain", "--tree", "--words ipcc", "--interval 0.2", "--hdi"),
    *("--levels 0,2,4,9", "--cuts -1,1,20", "--leakage fold", "--column x", "--count-column n", "--encoding utf-16"),
    *("--odds ill", "--query p>0.5", "--next 3", "--of H", "--sequence H", "--experiment scan", "--at sat=700,hgpa=2"),
    *("--cases example:new_students.csv", "--folds 3", "--test example:new_students.csv", "--outcomes a,b"),
    *("--counts H=2", "--plot p.gif", "--output out.txt", "--quantiles 0.3", "--set p=0.2"),
    *("--depth 2", "--highest p", "--vary p=0..1", "--against a"),
    *("--show posterior", "--blank", "--panel joint", "--from-odds", "--given ill", "--groups 2"),
]


@pytest.mark.parametrize("form", ["table", "json", "jsonl", "csv", "spec"])
@pytest.mark.parametrize("verb", ["update", "predict", "decide", "score", "simulate"])
@pytest.mark.parametrize("name", KINDS)
def test_no_option_is_silently_ignored(bayes, name, verb, form):
    spec("parameters: {m: {values: [0.5, 1, 3]}}\nlikelihood: {family: gamma, shape: 2, rate: m}")
    with_rows = {"predict": ["--at", "sat=900,hgpa=3", "--at", "sat=800,hgpa=3"], "score": ["--loo"]}.get(verb, [])
    base = [verb, name, "--format", form, *(["-d", KINDS[name]] if KINDS[name] else with_rows)]
    base += ["--seed", "1"] if verb == "simulate" else []
    plain = bayes.run(*base)
    assert plain.status in (0, 2)
    for option in OPTIONS if plain.status == 0 else ():
        result = bayes.run(*base, *option.split())
        assert result.status in (0, 2) and not os.path.exists("p.gif")
        assert result != plain, option


def test_help_puts_each_option_under_a_heading(bayes):
    helps = {verb: bayes.text(verb, "-h") for verb in VERBS}
    for heading, names in HEADINGS.items():
        sections = "".join(text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0] for text in helps.values())
        assert all(name in sections for name in names.split()), heading
    assert "--depth" in helps["decide"].partition("The question:")[2].partition("\n\n")[0]
