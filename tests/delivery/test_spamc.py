import re
import subprocess

import pytest
from delivery.harness import HAM, SPAM, Daemon, learned, untagged

pytestmark = pytest.mark.servers
AWKWARD = [
    SPAM,
    SPAM.replace(b"\n", b"\r\n"),
    SPAM + b"bare\rreturn and no final newline",
    SPAM.replace(b"\n\n", b"\n\r\n") + b"\nmixed endings\n",
    SPAM + b"long line " * 30_000,
]


def spamc(daemon, *arguments, message=b"", status=0):
    host, _, port = daemon.address.partition(":")
    address = ["-d", host, "-p", port] if port else ["-U", daemon.address]
    command = ["spamc", "-F", "/dev/null", *address, *arguments]
    done = subprocess.run(command, input=message, capture_output=True)
    assert done.returncode == status
    return done.stdout


def test_ping(daemon):
    assert spamc(daemon, "-K") == b"SPAMD/1.5 0\n"


def test_check(daemon):
    assert float(spamc(daemon, "-c", message=SPAM, status=1).removesuffix(b"/5.0\n")) >= 5
    assert float(spamc(daemon, "-c", message=HAM).removesuffix(b"/5.0\n")) < 0


def test_symbols_and_reports(daemon):
    assert spamc(daemon, "-y", message=SPAM) == b"SPAMNB_SPAM"
    assert re.match(rb"-[\d.]+/5\.0\nspamnb: ham", spamc(daemon, "-R", message=HAM))
    assert re.match(rb"[\d.]+/5\.0\nspamnb: spam", spamc(daemon, "-r", message=SPAM))
    assert spamc(daemon, "-r", message=HAM) == b""


@pytest.mark.parametrize("options", [[], ["--headers"]])
@pytest.mark.parametrize("message", AWKWARD, ids=range(len(AWKWARD)))
def test_rewriting_keeps_every_other_byte(daemon, options, message):
    output = spamc(daemon, *options, message=b"X-Spam-Flag: NO\n" + message)
    assert b"X-Spam-Flag: YES" in output
    assert untagged(output) == message


def test_mail_with_nul_is_never_damaged(daemon):
    message = SPAM + b"before\0after\n"
    assert untagged(spamc(daemon, message=message)) == message
    assert spamc(daemon, "--headers", message=message) == message


def test_the_exit_status_can_carry_the_verdict(daemon):
    assert untagged(spamc(daemon, "-E", message=SPAM, status=1)) == SPAM


def test_learning(serve, model):
    daemon = serve("--model", model)
    assert b"successfully" in spamc(daemon, "-L", "spam", message=SPAM)
    assert b"already" in spamc(daemon, "-L", "spam", message=SPAM)
    assert learned(model) == {"spam": 201, "ham": 200}
    assert b"successfully" in spamc(daemon, "-L", "ham", message=SPAM)
    assert learned(model) == {"spam": 200, "ham": 201}
    assert b"successfully" in spamc(daemon, "-L", "forget", message=SPAM)
    assert learned(model) == {"spam": 200, "ham": 200}


def test_reporting_learns_and_does_not_claim_to_have_told_anyone(serve, model):
    daemon = serve("--model", model)
    assert b"Unable to report" in spamc(daemon, "-C", "report", message=SPAM)
    assert learned(model) == {"spam": 201, "ham": 200}
    assert b"Unable to report" in spamc(daemon, "-C", "revoke", message=SPAM)
    assert learned(model) == {"spam": 200, "ham": 201}


def test_an_error_loses_no_mail_and_is_no_verdict(serve, model):
    daemon = serve("--model", model)
    model.write_bytes(b"damaged" * 1000)
    assert spamc(daemon, message=SPAM) == SPAM
    assert spamc(daemon, "--headers", message=SPAM) == SPAM
    assert spamc(daemon, "-c", message=SPAM) == b"0/0\n"


def test_over_tcp_it_classifies_and_a_refused_lesson_fails(model):
    with Daemon("--port", 0, "--model", model) as daemon:
        spamc(daemon, "-c", message=SPAM, status=1)
        assert spamc(daemon, "-L", "spam", message=SPAM, status=74) == b""
