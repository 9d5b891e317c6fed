"""Every command and kind of source, small and large. It has no targets: look for outliers."""

import base64
import random
from pathlib import Path

from benchmarks.inputs import all_mail, copies, write_folder, write_table
from benchmarks.timing import PYTHON, SPAMNB, measure
from public_mail import labelled

MESSAGES = 5_000
IN_PYTHON = """
import glob, sys, spamnb
mail = [open(name, "rb").read() for name in glob.glob("mail/*/*")]
with spamnb.Model.open("mail.model") as model:
    list(model.classify_many(mail) if sys.argv[1] == "batch" else map(model.classify, mail))
"""
COMMANDS = """\
train mail --model mail.model
classify few --model mail.model
classify mail --model mail.model
classify mail
classify mail --model mail.model --json
classify few --model mail.model --explain
classify mail.mbox --model mail.model
classify mail.tar.gz --model mail.model
classify mail.zip --model mail.model
classify attachments --model mail.model
inspect mail --json
info --model mail.model
train chinese.csv --model chinese.model
classify chinese.csv --model chinese.model
classify chinese.csv --model chinese.model --output out.csv
classify --lines --model chinese.model < chinese.csv
train {corpora}/20news/train --model news.model
classify {corpora}/20news/test --model news.model
classify --model news.model < use.py
evaluate mail --folds 5
evaluate mail --online
forget few --model mail.model
"""


def run(corpora: Path, scratch: Path) -> None:
    mail = all_mail(corpora)
    write_folder(scratch / "mail", mail, MESSAGES)
    write_folder(scratch / "few", mail, 200)
    write_folder(scratch / "attachments", [(_with_attachment(), "ham")], 200)
    write_table(scratch / "chinese.csv", labelled(corpora / "text/chinese-sms.csv"), 50_000)
    separator = b"From owner@example.com Tue Mar  3 09:15:00 2026\n"
    boxed = (
        raw if raw.startswith(b"From ") else separator + raw for raw, _ in copies(mail, MESSAGES)
    )
    (scratch / "mail.mbox").write_bytes(b"\n\n".join(boxed))
    (scratch / "use.py").write_text(IN_PYTHON)
    measure(f"tar czf mail.tar.gz mail && {PYTHON} -m zipfile -c mail.zip mail", scratch)
    for command in COMMANDS.splitlines():
        cost = measure(f"{SPAMNB} {command.format(corpora=corpora)}", scratch)
        print(f"{command.format(corpora='.'):62}{cost}", flush=True)
    for way in ("singly", "batch"):
        print(f"{f'Python, {way}':62}{measure(f'{PYTHON} use.py {way}', scratch)}", flush=True)


def _with_attachment() -> bytes:
    return (
        b"From: a@example.com\nSubject: Photos\nContent-Type: multipart/mixed; boundary=part\n\n"
        b"--part\nContent-Type: text/html\n\n<p>Here are the <b>photos</b>.</p>\n"
        b"--part\nContent-Type: image/jpeg\nContent-Transfer-Encoding: base64\n\n%b--part--\n"
    ) % base64.encodebytes(random.Random(0).randbytes(2_000_000))
