"""The command as a process: pipes, terminals, signals, full disks and what it imports."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import COMMAND, process, spec, write

pty, resource, select = map(pytest.importorskip, ("pty", "resource", "select"))
STREAM = [*COMMAND, "update", "example:coins", "--data-file", "-", "--format", "jsonl"]


def started(command=STREAM):
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, bufsize=0)


def read_until(descriptor, words, then=b""):
    seen, deadline = b"", time.monotonic() + 30
    while words not in seen or then not in seen.partition(words)[2]:
        assert select.select([descriptor], [], [], max(deadline - time.monotonic(), 0))[0], seen
        seen += os.read(descriptor, 65536)
    return seen


def test_a_live_stream_answers_each_line_and_stops_on_ctrl_c():
    with started() as running:
        for n in (1, 2):
            running.stdin.write(b"H\n")
            assert json.loads(read_until(running.stdout.fileno(), b"\n"))["n"] == n
        running.send_signal(signal.SIGINT)
        assert (running.wait(30), running.stderr.read()) == (130, b"")


@pytest.mark.parametrize("command", [STREAM, STREAM[:-2]])
def test_a_closed_pipe_is_quiet(command):
    with started(command) as running:
        running.stdout.close()
        running.stdin.write(b"H\n")
        running.stdin.close()
        assert (running.wait(30), running.stderr.read()) == (0, b"")


@pytest.mark.parametrize("no_colour", ["", "1"])
def test_a_teacher_types_one_flip_at_a_time(no_colour):
    ours, theirs = pty.openpty()
    env = os.environ | {"TERM": "xterm", "NO_COLOR": no_colour}
    with subprocess.Popen(STREAM[:-2], stdin=theirs, stdout=theirs, stderr=theirs, env=env) as running:
        seen = read_until(ours, b"Next datum")
        for typed, answer in (
            (b"X\n", b"unknown outcome"),
            (b"H\n", b"0.668"),
            (b"T\n", b"0.5723"),
            (b"\x04", b"How belief"),
        ):
            os.write(ours, typed)
            seen += read_until(ours, answer, b"Next datum" * (typed != b"\x04"))
        assert running.wait(30) == 0
    assert (b"\x1b[" in seen) != bool(no_colour)


def test_long_work_shows_progress_on_a_terminal():
    ours, theirs = pty.openpty()
    pipe = subprocess.PIPE
    with subprocess.Popen(
        STREAM[:-2], stdin=pipe, stdout=pipe, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    ) as running:
        os.write(running.stdin.fileno(), b"H\n")
        read_until(ours, b"Reading <stdin>")
        assert b"0.668" in running.communicate(timeout=30)[0]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    write("out.txt", "precious")
    result = process(
        *("update", "example:coins", "-d", "HHHH", "--output", "out.txt"),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
    )
    assert result.returncode == 2 and b"out.txt: cannot write" in result.stderr
    assert (os.listdir(), Path("out.txt").read_text()) == (["out.txt"], "precious")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_standard_output():
    with open("/dev/full", "wb") as full:
        result = process("update", "example:coins", stdout=full)
    assert result.returncode == 2 and result.stderr.count(b"\n") == 2


def test_inputs_are_not_overwritten(bayes):
    text = bayes.text("example", "coins")
    os.symlink(spec(text), "link.yaml")
    assert "own inputs" in bayes.error("update", "spec.yaml", "--output", "link.yaml")
    assert "own inputs" in bayes.error("update", "spec.yaml", "--data-file", write("a.csv", "H"), "-o", "a.csv")
    with open("spec.yaml") as given:
        assert process("update", "-o", "spec.yaml", stdin=given).returncode == 2
    assert Path("spec.yaml").read_text() == text


def test_an_ascii_terminal():
    spec("hypotheses: {é: {likelihood: {H: .5, T: .5}}}")
    result = process("update", "spec.yaml", "-d", "H", "--explain", "--tree", env={"PYTHONIOENCODING": "ascii"})
    assert (
        result.stdout.isascii()
        and b"##" in result.stdout
        and result.stdout.count(b"\\") == result.stdout.count(b"\\xe9")
    )


def test_the_coins_as_json_import_nothing_heavy():
    result = process("update", "example:coins", "-d", "H", "--json", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in result.stderr.decode().splitlines()}
    assert "yaml" in imported and not imported & {"numpy", "scipy", "rich", "matplotlib", "pyarrow", "pydantic"}


def test_a_missing_matplotlib_has_a_remedy(bayes, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    assert "pip install matplotlib" in bayes.error("update", "example:coins", "--plot", "p.png")


def test_completion():
    env = {"_BAYES_COMPLETE": "complete_bash", "COMP_WORDS": "bayes update --fra", "COMP_CWORD": "2"}
    assert process(env=env).stdout.split() == [b"--fractions"]
