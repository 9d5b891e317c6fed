"""Measure the starter on mail it was not built from. Usage: measure_starter.py CORPORA"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np
from build_starter import build, old_mail
from public_mail import (
    STREAMS,
    Examples,
    all_as,
    by_class,
    by_one_route,
    content_only,
    labelled,
    modern_spam,
    outcome,
    roca,
    shuffled,
)

from spamnb import Model
from spamnb.model import starter


@contextmanager
def starter_built_from(mail: Examples, sms: Examples) -> Iterator[None]:
    built = starter.Starter(build(mail, sms))
    with patch.object(starter, "load", lambda _: built):
        yield


def show(name: str, examples: Examples, taught: Examples | None = None) -> None:
    with Model.temporary(starter=True) as model:
        model.learn_many(taught or [])
        print(f"  {name:44}{outcome(model, examples)}", flush=True)


def good_mail(corpora: Path) -> None:
    print("The shipped starter on good mail")
    for name in ("modern/lists", "modern/newsletters", "transactional/mail"):
        show(name, all_as("ham", corpora / name))
    show(
        "Chinese SMS",
        [one for one in labelled(corpora / "text/chinese-sms.csv") if one[1] == "ham"],
    )
    show("Chinese headlines", all_as("ham", corpora / "text/chinese-headlines.csv"))


def unseen_spam(corpora: Path) -> None:
    print("Starters built without the messages that they are tried on")
    old, sms = old_mail(corpora), labelled(corpora / "text/sms-train.csv")
    mixed = shuffled(modern_spam(corpora))
    cwl, glitchy = modern_spam(corpora, "cwl"), modern_spam(corpora, "glitchy")
    for name, seen, unseen in [
        ("modern spam, a random half", mixed[::2], mixed[1::2]),
        ("modern spam, glitchy from cwl", cwl, glitchy),
        ("modern spam, cwl from glitchy", glitchy, cwl),
        ("sms-test", mixed, labelled(corpora / "text/sms-test.csv")),
    ]:
        with starter_built_from(old + seen, sms):
            show(name, unseen)


def with_own_mail(corpora: Path) -> None:
    sms = labelled(corpora / "text/smsspamcollection.zip")
    print("modern/lists and cwl, with a starter that has seen neither")
    stream = shuffled(all_as("ham", corpora / "modern/lists") + modern_spam(corpora, "cwl"))
    with starter_built_from(old_mail(corpora) + modern_spam(corpora, "glitchy"), sms):
        # The two come from different worlds, so their headers would give the label away.
        stream = by_one_route([(content_only(message), label) for message, label in stream])
        long_archive(stream)
        head_start(stream)
    for name in ("enron1", "enron2", "spamassassin"):
        print(f"{name}, with a starter that has not seen it")
        stream = labelled(corpora / name)
        others = labelled(*(corpora / other for other in STREAMS if other != name))
        with starter_built_from(others + modern_spam(corpora), sms):
            long_archive(shuffled(by_one_route(stream)))
            # spamassassin opens with 500 spam and next to no ham, which leaves nothing to rank.
            head_start(stream[800:] if name == "spamassassin" else stream)


def long_archive(stream: Examples) -> None:
    ham, spam = by_class(stream)
    archive = min(3000, len(ham) * 4 // 5)
    for hams, spams in [(0, 0), (archive, 0), (archive, 20), (0, 1), (20, 300), (300, 300)]:
        name = f"after {hams} ham and {spams} spam by one route"
        show(name, ham[archive:] + spam[300:], ham[:hams] + spam[:spams])


def head_start(stream: Examples) -> None:
    is_spam = np.array([label == "spam" for _, label in stream])
    for from_starter in (True, False):
        with Model.temporary(starter=from_starter) as model:
            verdicts = [(model.classify(m), model.learn(m, label))[0] for m, label in stream]
        scores = np.array([verdict.score for verdict in verdicts])
        called = np.array([verdict.label == "spam" for verdict in verdicts])
        for name, part in [("first 200", slice(200)), ("after 2,000", slice(2000, None))]:
            spam, hit = is_spam[part], called[part]
            print(
                f"  {'starter' if from_starter else 'empty':8}{name:12}"
                f" 1-ROCA% {roca(spam, scores[part]):.4f},"
                f" ham lost {(hit & ~spam).sum()},"
                f" spam missed {(~hit & spam).sum()} of {spam.sum()}"
            )


if __name__ == "__main__":
    for measure in (good_mail, unseen_spam, with_own_mail):
        measure(Path(sys.argv[1]))
