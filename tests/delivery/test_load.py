"""Nobody waits for somebody else's slow request."""

import select
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager

from delivery.harness import HAM, SPAM, ask, learned, lesson, mail, reply_on, request, status_of
from support import SPAMNB

from spamnb.mail import MAX_MESSAGE_BYTES
from spamnb.spamd.connections import MAX_BUFFERED_BYTES, MAX_CONNECTIONS
from spamnb.spamd.service import MAX_QUEUED_REQUESTS

CHECK = request("CHECK", SPAM)
LARGE = HAM + b"filler\n" * 150_000


def has_reply(connection):
    return bool(select.select([connection], [], [], 0)[0])


@contextmanager
def locked(path, how):
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute(f"BEGIN {how}")
        yield


def test_silent_and_slow_clients_time_out(serve):
    daemon = serve("--timeout", 0.5)
    silent, slow = daemon.send(b""), daemon.send(CHECK[:-5])
    assert status_of(reply_on(silent)) == status_of(reply_on(slow)) == 79


def test_a_client_that_never_reads_its_reply_does_not_keep_the_daemon_running(serve):
    daemon = serve("--timeout", 2)
    with daemon.send(request("PROCESS", LARGE)) as deaf:
        assert deaf.recv(17) == b"SPAMD/1.1 0 EX_OK"
        daemon.stop()


def test_clients_that_hang_up_do_no_harm(serve, model):
    daemon = serve("--model", model)
    for data in (b"", b"junk\n", CHECK[:-5], CHECK, lesson(HAM, "ham"), request("PROCESS", LARGE)):
        for _ in range(5):
            daemon.send(data).close()
    assert b"Spam: True" in daemon.ask(CHECK)
    daemon.stop()
    assert learned(model) == {"spam": 200, "ham": 201}


def test_a_crowd_of_silent_clients_makes_way(serve, trained_model):
    daemon = serve("--model", trained_model, "--timeout", 600)
    with ExitStack() as stack:
        crowd = [stack.enter_context(daemon.send(b"")) for _ in range(MAX_CONNECTIONS)]
        assert b"Spam: True" in daemon.ask(CHECK)
        assert status_of(reply_on(crowd[0])) == 75


def test_unfinished_large_requests_make_way(serve, trained_model):
    daemon = serve("--model", trained_model, "--timeout", 600)
    count = MAX_BUFFERED_BYTES // MAX_MESSAGE_BYTES + 1
    size = MAX_BUFFERED_BYTES // count + 1000
    unfinished = b"CHECK SPAMC/1.5\r\n\r\n" + b"x" * size
    with ExitStack() as stack:
        largest = stack.enter_context(daemon.send(unfinished + b"x"))
        for _ in range(count - 1):
            stack.enter_context(daemon.send(unfinished))
        assert status_of(reply_on(largest)) == 75
        assert b"Spam: True" in daemon.ask(CHECK)


def test_classifying_goes_on_while_lessons_wait_for_another_writer(serve, model):
    daemon = serve("--model", model)
    with locked(model, "IMMEDIATE"):
        waiting = [daemon.send(lesson(HAM, "ham")) for _ in range(MAX_QUEUED_REQUESTS)]
        assert b"Spam: True" in daemon.ask(CHECK)
        assert status_of(daemon.ask(lesson(HAM, "ham"))) == 75
        assert not any(map(has_reply, waiting))
    assert [b"DidSet" in reply_on(each) for each in waiting].count(True) == 1


def test_one_users_commit_holds_up_no_other_user(serve, model):
    daemon = serve("--models", model.parent)
    with locked(model, "EXCLUSIVE"):
        waiting = daemon.send(request("CHECK", SPAM, f"User: {model.stem}"))
        assert b"Spam: " in daemon.ask(request("CHECK", SPAM, "User: other"))
    assert b"Spam: True" in reply_on(waiting)


def test_requests_that_arrive_together_get_the_replies_they_would_get_alone(serve, model):
    daemon = serve("--model", model)
    messages = [SPAM, HAM, mail("neither one nor the other"), SPAM + b"\0"]
    requests = [request(verb, each) for verb in ("HEADERS", "REPORT") for each in messages]
    alone = [daemon.ask(data) for data in requests]
    with locked(model, "EXCLUSIVE"):
        together = [daemon.send(data) for data in requests]
        daemon.ask(request("PING"))
    assert list(map(reply_on, together)) == alone
    assert [reply.startswith(b"SPAMD/1.0 65") for reply in alone].count(True) == 1


def test_every_acknowledged_lesson_survives_a_kill(serve, model):
    daemon = serve("--model", model)
    lessons = [lesson(mail(f"note number {number}"), "ham") for number in range(30)]
    with ThreadPoolExecutor(16) as clients:
        replies = list(clients.map(daemon.ask, [data for one in lessons for data in (one, CHECK)]))
    daemon.process.kill()
    assert all(b"DidSet: local" in reply for reply in replies[::2])
    assert all(b"Spam: " in reply for reply in replies[1::2])
    assert learned(model) == {"spam": 200, "ham": 230}


def test_a_log_that_nobody_reads_stalls_no_mail(folder):
    command = [SPAMNB, "serve", "--socket", folder / "spamd.sock"]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        try:
            address = process.stderr.readline().decode().split()[-1]
            wordy = request("PING", b"", "User: " + "%" * 200)
            assert all(b"PONG" in ask(address, wordy) for _ in range(1000))
            process.terminate()
            assert process.wait(60) == 0
        finally:
            process.kill()
