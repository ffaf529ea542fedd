"""The manual says what the program does."""

import re
import runpy
import shutil
from pathlib import Path

import pytest
from conftest import APP
from typer.main import get_command

from bayescli import limits
from bayescli.cli.app import VERBS
from bayescli.data.samples import sample
from bayescli.families import PRIORS
from bayescli.spec.parse import REGRESSION_KEYS, TABLE_KEYS

DOCS = Path(__file__).parents[1] / "docs"
TRANSCRIPTS = runpy.run_path(str(DOCS / "scripts" / "transcripts.py"))
PAGES = pytest.mark.parametrize("page", TRANSCRIPTS["PAGES"], ids=lambda page: page.name)


def read(name):
    return (DOCS / name).read_text("utf-8")


def rounded(text):
    """The last digits of a double may differ between processors."""
    return re.sub(r"\d+\.\d{10,}", lambda number: f"{float(number[0]):.9g}", text)


@PAGES
def test_the_commands_print_what_is_shown(page, tmp_path):
    text = page.read_text("utf-8")
    for tool in ("jq", "sqlite3"):
        if re.search(rf"^\$ .*\b{tool}\b", text, re.MULTILINE) and not shutil.which(tool):
            pytest.skip(f"needs {tool}")
    assert rounded(TRANSCRIPTS["rerun"](text, tmp_path)) == rounded(text)


@PAGES
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("verb", VERBS)
def test_every_option_is_documented(bayes, verb):
    options = [
        name for each in get_command(APP(verb)).commands[verb].params for name in each.opts + each.secondary_opts
    ]
    assert [name for name in options if name[0] == "-" and not re.search(f"`{name}[` ]", read("commands.md"))] == []
    assert re.search(rf"Examples?:\n +bayes {verb}", bayes.text(verb, "-h"))


def test_every_key_family_and_limit_is_documented():
    assert [
        key for key in (*TABLE_KEYS, *REGRESSION_KEYS, *PRIORS) if not re.search(f"`{key}[`:]", read("specs.md"))
    ] == []
    stated = [value for name, value in vars(limits).items() if name.isupper()]
    forms = [(f" {value:,} ", f"{value:.0e}".replace("e+0", "e").replace("+", "")) for value in stated]
    assert [pair for pair in forms if not any(form in read("limits.md") for form in pair)] == []


@pytest.mark.parametrize("script", ["simulate_students.py", "simulate_visits.py", "simulate_rain.py"])
def test_the_sample_data_are_the_simulated_ones(script):
    for name, text in runpy.run_path(str(DOCS / "scripts" / script))["FILES"].items():
        assert sample(name).read_text() == text
