import subprocess
import time
from contextlib import contextmanager

from maildirs import maildir, spam
from support import SPAMNB

from spamnb.mailbox import find_mailbox
from spamnb.mailbox.watching import changes


@contextmanager
def watching(box):
    command = [SPAMNB, "filter", box.root, "--model", box.model, "--watch"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            assert process.stdout.readline().startswith("Learned")
            yield process
        finally:
            process.terminate()
        assert process.wait() == 0
        assert "Traceback" not in process.stderr.read()


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def test_watch_sorts_deliveries_learns_rescues_and_stops_on_sigterm(box):
    with watching(box) as process:
        box.deliver(raw := spam())
        wait_for(lambda: box.files(".Junk"))
        assert "moved 1" in [process.stdout.readline() for _ in range(3)][-1]
        box.move(box.find(raw), "")
        wait_for(lambda: box.lesson(raw) == "ham")
    assert box.folders_of(raw) == [""]


def test_watch_outlives_a_name_that_is_not_utf8(box):
    with watching(box):
        box.deliver(spam(), name="caf\udce9")
        wait_for(lambda: box.files(".Junk"))
        box.deliver(spam())
        wait_for(lambda: len(box.files(".Junk")) == 2)


def test_watch_outlives_an_error(box):
    with watching(box) as process:
        second_junk = maildir(box.root / ".Spam")
        box.deliver(spam())
        assert any("could each be the Junk folder" in line for line in process.stderr)
        second_junk.rename(box.root / ".Other")
        box.deliver(spam())
        wait_for(lambda: len(box.files(".Junk")) == 2)


def test_a_quiet_mailbox_is_rescanned(box):
    wakings = changes(find_mailbox(box.root), rescan_seconds=0)
    assert [next(wakings), next(wakings)] == [None, None]
    wakings.close()
