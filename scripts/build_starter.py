"""Rebuild the starter model. Usage: python scripts/build_starter.py CORPORA [OUTPUT.npy]"""

import sys
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from public_mail import OWN, STREAMS, Examples, labelled, modern_spam

from spamnb.features.fields import SLOTS, WORD_FIELD
from spamnb.features.texts import Texts, texts_of
from spamnb.features.vectoriser import Bags, vectorise
from spamnb.labels import HAM, SPAM
from spamnb.mail import parse
from spamnb.model import starter
from spamnb.model.counts import Counts
from spamnb.model.learner import steps, teach
from spamnb.model.scoring import ONE, scores

# The small sets speak for today's mail and for short texts, so they are taught more often.
SMALL_SET_REPEATS = 4
COMMON_IN = 5


def old_mail(corpora: Path) -> Examples:
    return labelled(*(corpora / stream for stream in STREAMS))


def own_mail() -> Examples:
    return labelled(OWN / "everyday-mail.jsonl", OWN / "everyday-spam.jsonl")


def build(large: Examples, small: Examples) -> NDArray[Any]:
    once, often = _bagged(large), _bagged(small)
    lessons = once + often * SMALL_SET_REPEATS
    counts = Counts([HAM, SPAM])
    for step in steps(np.random.default_rng(0).permutation(len(lessons)).tolist()):
        bags = Bags.joined([lessons[number][0] for number in step])
        truths = [counts.classes.index(lessons[number][1]) for number in step]
        teach(counts, bags, truths, scores(counts, bags))
    record = np.zeros(1, starter.LAYOUT)
    record["totals"] = counts.totals / ONE
    logs = np.log1p(counts.take(np.arange(SLOTS, dtype=np.uint32)) / ONE)
    record["counts"] = np.minimum(np.rint(starter.STEPS * logs), starter.COMMON - 1)
    record["counts"][0, _common_in_ham(once + often), 0] |= starter.COMMON
    return record


def _bagged(examples: Examples) -> list[tuple[Bags, str]]:
    """Content only, and each text once."""
    labels = {texts_of(parse(message)).content: label for message, label in examples}
    bags = vectorise([Texts(content) for content in labels])
    return list(zip(bags.split(), labels.values(), strict=True))


def _common_in_ham(lessons: list[tuple[Bags, str]]) -> NDArray[np.bool_]:
    words = [bag.slots[: bag.sizes[0, WORD_FIELD]] for bag, label in lessons if label == HAM]
    return np.bincount(np.concatenate(words), minlength=SLOTS) >= COMMON_IN


def main(corpora: str, output: str = f"{OWN.parent}/models/{starter.CURRENT}.npy") -> None:
    folder = Path(corpora)
    sms = labelled(folder / "text/smsspamcollection.zip")
    np.save(output, build(old_mail(folder) + modern_spam(folder), sms + own_mail()))
    print(f"Wrote {output}")


if __name__ == "__main__":
    main(*sys.argv[1:])
