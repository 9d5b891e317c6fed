"""How the commands behave towards terminals, pipes and shells."""

import os
import pty
import select
import signal
import subprocess
import termios
from pathlib import Path
from subprocess import PIPE

import pytest
from support import SPAMNB, spamnb

from spamnb import Model

pytestmark = pytest.mark.usefixtures("texts")
HOSTILE = "\x1b]0;title\x07\x1b[2J\x9b31m\u202e\x08"


@pytest.fixture
def terminal():
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (24, 80))
    yield screen, device
    os.close(screen)
    os.close(device)


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_colour_on_a_terminal_unless_declined(terminal, monkeypatch, no_color, coloured):
    screen, device = terminal
    monkeypatch.setenv("NO_COLOR", no_color)
    subprocess.run([SPAMNB, "classify", "spam.txt"], stdout=device, check=True)
    assert os.read(screen, 1000).startswith(b"\x1b[" if coloured else b"spam ")


def test_progress_shows_on_a_terminal_only(terminal):
    screen, device = terminal
    pipes = ["piped.csv", "shown.csv"]
    runs = []
    for name, errors in zip(pipes, [PIPE, device], strict=True):
        os.mkfifo(name)
        command = [SPAMNB, "train", "--ham", "ham.txt", "--spam", name]
        runs.append(subprocess.Popen(command, stdout=PIPE, stderr=errors))
    with open(pipes[0], "w") as first, open(pipes[1], "w") as second:
        # Both are now reading. A bar appears once that has lasted a second.
        select.select([screen], [], [], 1.2)
        for pipe in (first, second):
            pipe.write("text\nwin a prize\n")
    assert [run.communicate()[1] for run in runs] == [b"", None]
    assert select.select([screen], [], [], 5)[0]
    assert b"Reading" in os.read(screen, 1000)


def test_control_characters_never_reach_the_terminal():
    name = f"{HOSTILE}.eml"
    message = f"From: a{HOSTILE}@example.com\nSubject: win{HOSTILE}\n\nprize{HOSTILE}"
    Path(name).write_text(message)
    Path("table.csv").write_text(f'label,text\n"x{HOSTILE}",a prize\nother,lunch\n')
    with Model.create("odd.model") as model:
        model.learn(message, f"x{HOSTILE}")
    for arguments, status in [
        (["train", "table.csv", "--model", "odd.model"], 0),
        (["classify", "--explain", name, "--model", "odd.model"], 0),
        (["info", "--model", "odd.model"], 0),
        (["train", "--spam", name, "--ham", name], 0),
        (["classify", f"absent{name}"], 1),
    ]:
        done = spamnb(*arguments, status=status)
        assert "title" in done.stdout + done.stderr
        assert (done.stdout + done.stderr).replace("\n", "").isprintable()


def test_text_that_the_terminal_cannot_encode_is_no_error(monkeypatch):
    Path("你好.txt").write_text("hello")
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    assert ".txt" in spamnb("classify", "你好.txt").stdout


def test_the_shell_completes_commands_and_options(monkeypatch):
    monkeypatch.setenv("_SPAMNB_COMPLETE", "bash_complete")
    for typed, completion in [("spamnb cla", "classify"), ("spamnb train --fr", "--fresh")]:
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert spamnb().stdout == f"plain,{completion}\n"


@pytest.mark.parametrize("copies", [1, 400])
def test_a_closed_pipe_ends_quietly(copies):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([SPAMNB, "classify", *["ham.txt"] * copies], stdout=writer, stderr=PIPE)
    os.close(writer)
    assert done.stderr == b""


def test_ctrl_c_ends_quietly():
    with subprocess.Popen(
        [SPAMNB, "classify", "--lines"],
        stdin=PIPE,
        stdout=PIPE,
        stderr=PIPE,
        bufsize=0,
        # A test run in the background would pass on its indifference to the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as run:
        run.stdin.write(b"hello\n")
        run.stdout.readline()
        run.send_signal(signal.SIGINT)
        assert (run.wait(60), run.stderr.read().strip()) == (130, b"")
