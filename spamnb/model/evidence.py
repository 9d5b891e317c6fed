"""Shares a verdict's score out among words and phrases that people can read."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from spamnb.features import fields
from spamnb.features.fields import DROPPED, FIELDS, SLOTS
from spamnb.features.texts import Texts
from spamnb.features.tokenizer import (
    BETWEEN_SPACES,
    LETTER,
    PUNCTUATION,
    WORDS,
    Classes,
    Offsets,
    join,
    tokenize,
)
from spamnb.features.vectoriser import Bags
from spamnb.labels import SPAM
from spamnb.model import starter
from spamnb.model.counts import Counts
from spamnb.model.results import Evidence, Verdict
from spamnb.model.scoring import Scores, field_scales, log_likelihoods
from spamnb.model.state import State

REMAINDER = "(everything else)"
_MOST_FOR, _MOST_AGAINST = 8, 4
_LONGEST_PHRASE = 4
_LONGEST_SHOWN = 60
_JOINING_SHARE = 0.4
"""A neighbour joins a phrase if it has this much of the first word's weight."""
_NOTICEABLE = 0.005
_WHOLE_WORDS = np.where(WORDS == PUNCTUATION, LETTER, WORDS).astype(np.uint8)
"""Keeps "won't" and "$5.99" in one piece."""


def explain(verdict: Verdict, texts: Texts, bag: Bags, counts: Counts, state: State) -> Verdict:
    label = SPAM if state.is_spam_model else verdict.best
    by_character = _spread(texts, bag, _feature_weights(bag, counts, state, label))
    content = by_character[fields.WORD_FIELD] + by_character[fields.OPENING_FIELD]
    cut = texts.subject_length
    found: dict[tuple[str, str], float] = defaultdict(float)
    for name, text, weights, classes in [
        ("subject", texts.content[:cut], content[:cut], _WHOLE_WORDS),
        ("body", texts.content[cut:], content[cut:], _WHOLE_WORDS),
        ("headers", texts.headers, by_character[fields.HEADER_FIELD], BETWEEN_SPACES),
        ("markup", texts.markup, by_character[fields.MARKUP_FIELD], BETWEEN_SPACES),
    ]:
        for phrase, weight in _phrases(text, weights, classes):
            found[phrase, name] += weight
    pieces = _strongest(found, 1 if verdict.score >= 0 else -1)
    rest = Evidence(REMAINDER, verdict.score - sum(piece.weight for piece in pieces), "")
    return verdict._replace(evidence=(*pieces, rest))


def _feature_weights(bag: Bags, counts: Counts, state: State, label: str) -> Scores:
    scales = field_scales(bag.sizes)[0].repeat(bag.sizes[0])
    by_class = counts.for_minus_against(log_likelihoods(counts, bag.slots).T.astype(float))
    weights: Scores = by_class[:, counts.classes.index(label)] * scales
    if state.starter:
        own = weights.sum(keepdims=True)
        weights *= state.calibration.trusted(own) / np.where(own, own, 1)
        shipped = starter.load(state.starter)
        _, (foreign,) = shipped.scores(bag)
        counted = starter.CONTENT.repeat(bag.sizes[0]) & ~foreign
        weights += state.calibration.starter_weight * shipped.read(bag.slots)[0] * scales * counted
    return weights


def _spread(texts: Texts, bag: Bags, weights: Scores) -> list[Scores]:
    """For each field, every feature's weight laid evenly over its first occurrence."""
    keys = bag.slots + np.arange(FIELDS).repeat(bag.sizes[0]) * SLOTS
    unplaced = weights.copy()
    lengths = [len(texts.content), len(texts.content), len(texts.headers), len(texts.markup)]
    steps = [np.zeros(length + 1) for length in lengths]
    for run in fields.runs([texts]):
        distinct, firsts = np.unique(run.keys, return_index=True)
        features, firsts = (
            keys.searchsorted(distinct[distinct != DROPPED]),
            firsts[distinct != DROPPED],
        )
        starts, ends = run.starts[firsts] - 1, run.ends[firsts] - 1
        if run.field == fields.OPENING_FIELD:
            characters = _character_of_each_byte(texts.content)
            starts, ends = (
                characters.take(starts, mode="clip"),
                characters.take(ends - 1, mode="clip") + 1,
            )
        density = unplaced[features] / (ends - starts)
        unplaced[features] = 0
        np.add.at(steps[run.field], starts, density)
        np.add.at(steps[run.field], ends, -density)
    return [some.cumsum()[:-1] for some in steps]


def _character_of_each_byte(text: str) -> Offsets:
    data = np.frombuffer(text[: fields.OPENING_BYTES].encode(), np.uint8)
    characters: Offsets = ((data & 0xC0) != 0x80).cumsum() - 1
    return characters


def _phrases(text: str, by_character: Scores, classes: Classes) -> Iterator[tuple[str, float]]:
    """Grow a phrase around each of the weightiest tokens."""
    _, starts, ends = tokenize(join([text]).points, classes)
    if not len(starts):
        return
    # Tokens share the spaces between them.
    weights = np.add.reduceat(by_character, np.append(0, (ends[:-1] + starts[1:]) // 2 - 1))
    free = weights.tolist()
    for seed in np.argsort(-abs(weights))[:60].tolist():
        if abs(free[seed]) < _NOTICEABLE:
            continue
        first, last = _grow(free, seed)
        phrase = " ".join(text[starts[first] - 1 : ends[last] - 1].split()).strip(",.;: ")
        if any(character.isalnum() for character in phrase) or len(starts) < _LONGEST_PHRASE:
            yield phrase[:_LONGEST_SHOWN], sum(free[first : last + 1])
        free[first : last + 1] = [0.0] * (last + 1 - first)


def _grow(weights: list[float], seed: int) -> tuple[int, int]:
    def share(place: int) -> float:
        return weights[place] / weights[seed] if 0 <= place < len(weights) else 0

    first = last = seed
    while last - first + 1 < _LONGEST_PHRASE:
        before, after = share(first - 1), share(last + 1)
        if max(before, after) < _JOINING_SHARE:
            break
        first, last = (first - 1, last) if before > after else (first, last + 1)
    return first, last


def _strongest(found: dict[tuple[str, str], float], sign: int) -> list[Evidence]:
    pieces = [Evidence(phrase, weight, name) for (phrase, name), weight in found.items()]
    pieces.sort(key=lambda piece: -abs(piece.weight))
    agreeing = [piece for piece in pieces if piece.weight * sign > 0][:_MOST_FOR]
    opposing = [piece for piece in pieces if piece.weight * sign < 0][:_MOST_AGAINST]
    return [piece for piece in pieces if piece in agreeing or piece in opposing]
