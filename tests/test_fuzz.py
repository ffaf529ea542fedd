"""Any input gives a result that fits its schema and adds up, or a clean error."""

import pytest
from conftest import close, spec, strict_json, validator, write
from hypothesis import given
from hypothesis import strategies as st

from bayescli.data.samples import sample, samples
from bayescli.families import FAMILIES

SPECS = [
    path.read_text() for name, path in samples().items() if "." not in name and name not in ("ordinal", "multinomial")
]
SCRAPS = st.sampled_from(
    [
        *"{}[]:,-#&*!|>'\"%\n\t\r 019=;",
        "\x00",
        "\x1b",
        "é",
        "1e99",
        "1e-99",
        "-1",
        "0",
        "1/0",
        "nan",
        "inf",
        "<<",
        "*a",
        "&a",
        "null",
        "family",
        "prior",
        "weight",
        "data: ",
        "counts: ",
        "levels: ",
        "NA",
        "1,5",
        "\ufeff",
        ": []",
        ": {}",
    ]
)
NUMBERS = st.sampled_from(["0", "1", "2", "3", "7", "-1", "0.5", "0.001", "1/3", "40", "1000", "1e9", "1e-30", "1e100"])
VERBS = st.sampled_from(["update", "predict", "decide", "score", "simulate"])


@st.composite
def mutated(draw, texts):
    text = draw(st.sampled_from(texts))
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(text)))
        text = text[:start] + "".join(draw(st.lists(SCRAPS, max_size=2))) + text[start + draw(st.integers(0, 8)) :]
    return text


def adds_up(probabilities, *others):
    if probabilities and not isinstance(next(iter(probabilities.values())), dict | None):
        assert sum(probabilities.values()) + sum(others) == close(1, 0, 1e-6)


def sound(bayes, verb, *arguments, forms=("table", "csv")):
    arguments += ("--seed=1",) if verb == "simulate" else ()
    result = bayes.run(verb, *arguments, "--json")
    if result.status:
        assert result.status in (2, 3) and result.out == "" and "error: " in result.err.lower()
        return
    document = strict_json(result.out)
    validator(verb).validate(document)
    adds_up(document.get("posterior"), document.get("omitted", {}).get("posterior", 0))
    for each in document.get("predictions", []):
        leakage = each.get("leakage", {"handling": ""})
        adds_up(each["probabilities"], each.get("rest", 0), leakage["total"] if leakage["handling"] == "keep" else 0)
    for form in forms:
        shown = bayes.run(verb, *arguments, "--format", form)
        assert shown.status in (0, 2) and "undefined" not in shown.out and "\x1b" not in shown.out


@given(mutated(["".join(line for line in text.splitlines(True) if not line.startswith("#")) for text in SPECS]), VERBS)
def test_damaged_specs(bayes, text, verb):
    sound(bayes, verb, spec(text))


@st.composite
def family_specs(draw):
    family = FAMILIES[draw(st.sampled_from(sorted(FAMILIES)))]
    arguments = {"family": family.name} | {name: draw(NUMBERS) for name in family.ranges}
    document = draw(
        st.sampled_from([{}, {}, {"cuts": ["-inf", 0, 1, "inf"]}, {"levels": [0, 1, 7], "leakage": "fold"}])
    )
    unknown = draw(st.sampled_from([None, *family.ranges]))
    if unknown is None:
        return document | {"hypotheses": {"a": {"likelihood": arguments}}}
    prior = FAMILIES[draw(st.sampled_from(["beta", "gamma", "normal"]))]
    parameter = draw(
        st.sampled_from(
            [
                {"values": draw(st.lists(NUMBERS, min_size=1, max_size=3, unique=True))},
                {"grid": {"from": draw(NUMBERS), "to": draw(NUMBERS), "points": 41}},
                {"prior": {"family": prior.name} | {name: draw(NUMBERS) for name in prior.ranges}},
            ]
        )
    )
    return document | {"parameters": {"x": parameter}, "likelihood": arguments | {unknown: "x"}}


@given(family_specs(), st.lists(NUMBERS, max_size=3), VERBS, st.booleans())
def test_extreme_numbers(bayes, document, data, verb, hdi):
    options = [f"--data={x}" for x in data] + ["--hdi"] * (hdi and verb in ("update", "predict"))
    sound(bayes, verb, spec(document), *options, forms=("table", "jsonl"))


STUDENTS = "".join(sample("students.csv").read_text().splitlines(True)[:9])
READERS = [
    (("update", "example:coins", "--data-file"), ["H\nT\nH\n", "flip\nH\nT\n", '{"a": "H"}\n{"a": "T"}\n']),
    (("update", "example:dice", "--count-column", "n", "--data-file"), ['roll;n\n"3";2\n4,0;1\n']),
    (("score", "example:test_chain", "--data-file"), ["id,exam,scan\n1,normal,positive\n2,,negative\n"]),
    (("update", "spec.yaml", "--data-file"), [STUDENTS, STUDENTS.replace(",", ";").replace(".", ",")]),
    (("predict", "example:linear", "--cases"), [STUDENTS]),
    (("score", "--column", "saw", "--forecasts"), ["a,b,saw\n0.5,0.5,a\n1,0,b\n20%,80%,b\n"]),
    (
        ("score", "--column=saw", "--outcomes=H=a,A=b", "--from-odds", "--by=year", "--forecasts"),
        ["year,a,b,saw\n1,1.5,2.6,H\n1,3,1.4,A\n2,2,1.9,A\n"],
    ),
    (("update", "example:rate", "--column=won", "--by=arm", "--data-file"), ["arm,won\na,1\nb,0\na,0\nb,1\n"]),
    (("update", "example:exposure", "--column=n", "--data-file"), ["n,hours\n5,94\n1,16.5\n>2,3\n"]),
    (("update", "example:monitor", "--data-file"), ["good\nfaulty\nNA\ngood\n"]),
    (("decide", "example:next_test", "--cases"), ["bed,exam,scan\n1,abnormal,positive\n2,normal,\n"]),
    (("update", "counts.yaml", "--data-file"), ["y,x,t,n\n3,1,10,2\n0,2,4,1\n7,3,12.5,5\n2,4,1,3\n"]),
]


@pytest.mark.parametrize(("arguments", "texts"), READERS)
@given(st.data())
def test_damaged_files(bayes, arguments, texts, draws):
    spec("{model: linear, outcome: cgpa, predictors: [sat, hgpa], levels: [0, 2, 4]}")
    write("counts.yaml", "{model: poisson, outcome: y, predictors: [log(x)], exposure: t, count_column: n}")
    sound(bayes, *arguments, write(draws.draw(st.sampled_from(["a.csv", "a.txt"])), draws.draw(mutated(texts))))
