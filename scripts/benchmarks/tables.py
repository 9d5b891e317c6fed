"""A table of 200,000 short texts, beside a scikit-learn script."""

from pathlib import Path

from benchmarks.inputs import write_table
from benchmarks.timing import PYTHON, SPAMNB, in_turns, measure, show_speed_up
from public_mail import labelled

ROWS = 200_000
PEER = """
import csv, pickle, sys
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

with open("texts.csv", newline="", encoding="utf-8") as file:
    labels, texts = zip(*list(csv.reader(file))[1:])
if sys.argv[1] == "train":
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LinearSVC()).fit(texts, labels)
    with open("peer.pickle", "wb") as file:
        pickle.dump(model, file)
else:
    with open("peer.pickle", "rb") as file:
        print("\\n".join(pickle.load(file).predict(texts)))
"""


def run(corpora: Path, scratch: Path) -> None:
    write_table(scratch / "texts.csv", labelled(corpora / "text/smsspamcollection.zip"), ROWS)
    (scratch / "peer.py").write_text(PEER)
    for job, prepare, target in [("train", "rm -f texts.model*", "1"), ("classify", "true", "2")]:
        costs = in_turns(
            scratch,
            f"{SPAMNB} {job} texts.csv --model texts.model",
            f"{PYTHON} peer.py {job}",
            before=lambda _, prepare=prepare: measure(prepare, scratch),
        )
        show_speed_up(f"{job}, {ROWS:,} rows", *costs, f"{target} in wall time")
