"""Measure thresholds, lopsided training and padding. Usage: measure_accuracy.py CORPORA"""

import random
import re
import sys
from collections import Counter
from pathlib import Path

from public_mail import (
    STREAMS,
    Examples,
    all_as,
    by_class,
    by_one_route,
    labelled,
    outcome,
    shuffled,
)

from spamnb import Model
from spamnb.mail import parse


def show(name: str, taught: Examples, **unseen: Examples) -> None:
    with Model.temporary() as model:
        model.learn_many(taught)
        for kind, examples in unseen.items():
            print(f"  {name:30}{kind:14}{outcome(model, examples)}", flush=True)


def four_fifths(examples: Examples) -> tuple[Examples, Examples]:
    return examples[: len(examples) * 4 // 5], examples[len(examples) * 4 // 5 :]


def batches(streams: dict[str, Examples]) -> None:
    print("The first 80% in one batch, then the last 20%")
    for name, stream in streams.items():
        first, last = four_fifths(stream)
        show(name, first, later=last)
        ham, spam = by_class(shuffled(first))
        wrong = len(ham) // 100
        mislabelled = [(message, "ham") for message, _ in spam[:wrong]]
        show(f"{name}, 1% mislabelled", ham + mislabelled + spam[wrong:], later=last)


def class_by_class(streams: dict[str, Examples]) -> None:
    print("A random 80%, one class after the other; and 3,000 ham, then 20 spam one at a time")
    for name, stream in streams.items():
        first, last = four_fifths(shuffled(by_one_route(stream)))
        ham, spam = by_class(first)
        for order, runs in [
            ("one run", [first]),
            ("ham, spam", [ham, spam]),
            ("spam, ham", [spam, ham]),
            ("ham, 20 spam", [ham[:3000], *([one] for one in spam[:20])]),
        ]:
            with Model.temporary() as model:
                for run in runs:
                    model.learn_many(run)
                print(f"  {name:14}{order:14}{outcome(model, last)}", flush=True)


def lopsided(streams: dict[str, Examples], corpora: Path) -> None:
    print("Lopsided training on the four streams mixed, all by one route")
    ham, spam = by_class(shuffled(by_one_route([one for s in streams.values() for one in s])))
    unseen = ham[10_000:] + spam[5_500:]
    novel = by_one_route(all_as("ham", corpora / "transactional/mail"))
    for hams, spams in [(10_000, 20), (20, 5_500), (10_000, 0), (0, 5_500), (20, 20)]:
        taught = ham[:hams] + spam[:spams]
        show(f"{hams} ham, {spams} spam", taught, unseen=unseen, transactional=novel)
    print("300 of each class")
    for name, stream in streams.items():
        ham, spam = by_class(shuffled(stream))
        show(name, ham[:300] + spam[:300], unseen=ham[300:] + spam[300:])


def padding(streams: dict[str, Examples], corpora: Path) -> None:
    print("500 ordinary words after each spam")
    posts = all_as("", corpora / "20news/test")[::20]
    prose = re.findall(r"[a-z]+", " ".join(parse(post).body.lower() for post, _ in posts))
    common = [word for word, _ in Counter(prose).most_common(2000)]
    chance = random.Random(0)
    for name, stream in streams.items():
        first, last = four_fifths(shuffled(stream))
        _, spam = by_class(last)
        starts = [chance.randrange(len(prose) - 500) for _ in spam]
        passages = [prose[start : start + 500] for start in starts]
        show(
            name,
            first,
            none=_padded(spam, [[]] * len(spam), "{}"),
            prose=_padded(spam, passages, "{}"),
            word_list=_padded(spam, [chance.sample(common, 500) for _ in spam], "{}"),
            hidden=_padded(spam, passages, '<div style="display:none">{}</div>'),
        )


def _padded(spam: Examples, paddings: list[list[str]], wrapper: str) -> Examples:
    """Rebuild each message around its visible text, so that the words land in the body."""
    rebuilt: Examples = []
    for (message, label), words in zip(spam, paddings, strict=True):
        document = parse(message)
        headers = re.sub(r"(?im)^Content-.*\n?(?:[ \t].*\n?)*", "", document.headers).strip()
        body = document.body
        if "<" in wrapper:
            headers, body = f"{headers}\nContent-Type: text/html", body.replace("<", "&lt;")
        rebuilt.append((f"{headers}\n\n{body}\n{wrapper.format(' '.join(words))}", label))
    return rebuilt


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    all_streams = {name: labelled(folder / name) for name in STREAMS}
    batches(all_streams)
    class_by_class(all_streams)
    lopsided(all_streams, folder)
    padding(all_streams, folder)
