"""Keeps the worst mistakes, with the evidence that the model had when it made them."""

from collections import defaultdict

from spamnb.evaluation.examples import Example
from spamnb.evaluation.results import Answer, Mistake
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.model import Model

_KEPT = 6


class WorstMistakes:
    """Ham and spam have a list each, so that lost good mail is never crowded out."""

    def __init__(self, is_spam: bool) -> None:
        self._is_spam = is_spam
        self._lists: dict[str, list[Mistake]] = defaultdict(list)

    def consider(self, example: Example, answer: Answer, model: Model) -> None:
        """Call this before the model learns anything more."""
        if example.label == (answer.label if self._is_spam else answer.best):
            return
        kept = self._lists[example.label if self._is_spam else ""]
        candidate = Mistake(example, answer)
        if len(kept) == _KEPT and self._gravity(candidate) <= self._gravity(kept[-1]):
            return
        if all(mistake.example.identity != example.identity for mistake in kept):
            evidence = model.classify(example.item, explain=True).evidence
            kept.append(candidate._replace(evidence=evidence, stem=model.stem))
            kept.sort(key=self._gravity, reverse=True)
            del kept[_KEPT:]

    def worst_first(self) -> list[Mistake]:
        return self._lists[HAM] + self._lists[SPAM] + self._lists[""]

    def _gravity(self, mistake: Mistake) -> tuple[bool, float]:
        """Thresholds move, so a wrong verdict may have a milder score than an unsure one."""
        answer = mistake.answer
        missed_spam = self._is_spam and mistake.example.label == SPAM
        return answer.label != UNSURE, -answer.score if missed_spam else answer.score
