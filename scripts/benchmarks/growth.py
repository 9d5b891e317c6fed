"""Time and memory at 30,000 messages and at ten times as many."""

from pathlib import Path

from benchmarks.inputs import all_mail, write_folder
from benchmarks.timing import SPAMNB, measure, show

SIZES = (30_000, 300_000)


def run(corpora: Path, scratch: Path) -> None:
    mail = all_mail(corpora)
    for size in SIZES:
        write_folder(scratch / str(size), mail, size)
    measure("sync", scratch)
    for job, memory in [("train", "under 1,000"), ("classify", "under 300")]:
        small, large = (measure(f"{SPAMNB} {job} {n} --model {n}.model", scratch) for n in SIZES)
        show(f"{job}, ten times the mail", f"{large.wall / small.wall:.1f} times as long", "11")
        show(f"{job}, {SIZES[1]:,} messages", str(large), f"{memory} MB")
