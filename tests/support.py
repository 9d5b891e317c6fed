"""Runs the installed `spamnb` as a user would."""

import json
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
SPAMNB = str(Path(sys.executable).with_name("spamnb"))


def spamnb(*arguments, stdin=b"", status=0):
    """Run a command, check its exit status, and return it with its output as text."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run([SPAMNB, *map(str, arguments)], input=data, capture_output=True)
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def json_rows(*arguments, **options):
    return [
        json.loads(line) for line in spamnb(*arguments, "--json", **options).stdout.splitlines()
    ]
