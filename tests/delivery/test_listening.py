import grp
import os
import signal
import socket
import stat
from pathlib import Path

import pytest
from delivery.harness import SPAM, Daemon, learned, lesson, reply_on, request, status_of, wait_for
from support import spamnb

from spamnb import Model

PING, PONG = request("PING"), b"SPAMD/1.5 0 PONG\r\n"


def mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


def test_by_default_it_listens_on_a_private_socket_and_removes_it_at_the_end(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    with Daemon() as daemon:
        assert Path(daemon.address).is_relative_to(folder)
        assert mode(daemon.address) == 0o600
        assert b"Spam: " in daemon.ask(request("CHECK", SPAM))
        daemon.stop()
    assert [path for path in folder.rglob("*") if not path.is_dir()] == []


def test_a_group_can_be_admitted(serve):
    daemon = serve("--socket-group", grp.getgrgid(os.getgid()).gr_name)
    assert (mode(daemon.address), os.stat(daemon.address).st_gid) == (0o660, os.getgid())


def test_a_stale_socket_is_replaced(serve, folder):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(folder / "spamd.sock"))
    assert serve().ask(PING) == PONG


def test_a_live_socket_is_left_alone(daemon):
    assert "is listening" in spamnb("serve", "--socket", daemon.address, status=1).stderr
    assert daemon.ask(PING) == PONG


def test_a_file_is_left_alone(folder):
    (folder / "notes").write_text("keep me")
    assert "not a socket" in spamnb("serve", "--socket", folder / "notes", status=1).stderr
    assert (folder / "notes").read_text() == "keep me"


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("--socket s --model missing.model", 1, "missing.model"),
        ("--socket s --model topics.model", 1, "other than spam and ham"),
        ("--socket s --socket-group no-such-group", 1, "no group named"),
        ("--socket missing/s", 1, "Cannot listen"),
        ("--socket " + "s" * 200, 1, "too long"),
        ("--socket s --model topics.model --models users", 2, "not both"),
        ("--host 127.0.0.1", 2, "needs --port"),
    ],
)
def test_a_wrong_set_up_is_refused_at_the_start(folder, monkeypatch, arguments, status, cause):
    monkeypatch.chdir(folder)
    with Model.create("topics.model") as topics:
        topics.learn_many([("my invoice", "billing"), ("it crashed", "bug")])
    assert cause in spamnb("serve", *arguments.split(), status=status).stderr
    assert not (folder / "s").exists()


def test_tcp_is_on_loopback_and_takes_no_lessons(model):
    with Daemon("--port", 0, "--model", model) as daemon:
        assert daemon.address.startswith("127.0.0.1:")
        assert b"Spam: True" in daemon.ask(request("CHECK", SPAM))
        assert status_of(daemon.ask(lesson(SPAM, "ham"))) == 69
        assert status_of(daemon.ask(request("TELL", SPAM, "Remove: local"))) == 69
        port = daemon.address.split(":")[1]
        assert "another --port" in spamnb("serve", "--port", port, status=1).stderr
    assert learned(model) == {"spam": 200, "ham": 200}


def test_tcp_takes_lessons_when_asked_to(model):
    with Daemon("--port", 0, "--allow-tell", "--model", model) as daemon:
        assert b"DidSet: local" in daemon.ask(lesson(SPAM, "spam"))


def refuses_connections(daemon):
    try:
        daemon.send(b"").close()
    except (ConnectionError, FileNotFoundError):
        return True
    return False


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_stopping_finishes_the_requests_in_hand(serve, model, number):
    daemon = serve("--model", model, "--timeout", 600)
    data = lesson(SPAM, "spam")
    half_sent, silent = daemon.send(data[:-20]), daemon.send(b"")
    daemon.ask(PING)
    daemon.process.send_signal(number)
    wait_for(lambda: refuses_connections(daemon))
    assert status_of(reply_on(silent)) == 75
    half_sent.sendall(data[-20:])
    assert b"DidSet: local" in reply_on(half_sent)
    assert daemon.process.wait() == 0
    assert daemon.log.endswith("learned spam\n")
