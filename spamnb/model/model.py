"""`Model`: what programs and commands use to learn and to classify."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from spamnb.errors import MessageError, ModelError
from spamnb.features.texts import check_language
from spamnb.model import starter as starters
from spamnb.model.judging import HAM_THRESHOLD, judge
from spamnb.model.reading import read_many
from spamnb.model.results import Lesson, Summary, Thresholds, Verdict
from spamnb.model.samples import Message, Samples, read_samples
from spamnb.model.state import State
from spamnb.model.store import WAIT_SECONDS, Store
from spamnb.model.tally import Tally
from spamnb.paths import default_model

Location = str | os.PathLike[str]


class Model:
    """A classifier in one file. A message is bytes or a string: whole mail, or plain text.

    Every call sees what other processes have taught the file. Use one object from one thread
    at a time.

    >>> with Model.temporary() as model:
    ...     _ = model.learn_many([("my card was charged twice", "billing"),
    ...                           ("the parcel has not arrived", "shipping")])
    ...     model.classify("where is my parcel?").label
    'shipping'
    """

    def __init__(
        self, path: Path | None, starter: bool, stem: str | None, wait: float = WAIT_SECONDS
    ) -> None:
        """Use `create`, `open`, `open_or_create` or `temporary` instead."""
        if stem:
            check_language(stem := stem.lower())
        self.path = path = path and path.absolute()
        self._stem_wanted = stem
        blank = State.blank(starters.CURRENT, None) if starter else State.blank(None, stem)
        self._store = Store(path, blank, wait)
        self._tally = Tally(path)
        self._state()

    @classmethod
    def create(cls, path: Location, *, starter: bool = False, stem: str | None = None) -> Self:
        """Make a new model file, empty unless it is to begin from the shipped starter."""
        model = cls(Path(path), starter, stem)
        if model._store.exists:
            raise ModelError(f"{path} is a model already. Use Model.open, or another path.")
        model.save()
        return model

    @classmethod
    def open(cls, path: Location | None = None, *, wait: float = WAIT_SECONDS) -> Self:
        """Open a model; with no path, the user's own, which begins as the starter.

        A call that finds another process committing waits up to `wait` seconds.
        """
        model = cls.open_or_create(path, starter=False, wait=wait)
        if path is not None and not model._store.exists:
            state = "is empty" if os.path.exists(path) else "does not exist"
            raise ModelError(f"{path} {state}. Create it with: spamnb train --model {path} SOURCE")
        return model

    @classmethod
    def open_or_create(
        cls,
        path: Location | None,
        *,
        starter: bool,
        stem: str | None = None,
        wait: float = WAIT_SECONDS,
    ) -> Self:
        """Open a model, or begin one whose file appears at its first lesson or `save`."""
        if path is None:
            return cls(default_model(), True, stem, wait)
        return cls(Path(path), starter, stem, wait)

    @classmethod
    def temporary(cls, *, starter: bool = False, stem: str | None = None) -> Self:
        """Begin a private model that is gone once it is closed."""
        return cls(None, starter, stem)

    def copy(self) -> "Model":
        """Make a temporary model that knows what this one does."""
        other = Model.temporary()
        self._store.copy_to(other._store)
        return other

    def save(self) -> None:
        """Create the file if it is not there. Lessons need no saving."""
        with self._store.writing():
            pass

    def close(self) -> None:
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __getstate__(self) -> tuple[State, bytes]:
        """Pickle as a temporary copy, as scikit-learn's tools need."""
        return self._store.blank, self._store.to_bytes()

    def __setstate__(self, pickled: tuple[State, bytes]) -> None:
        Model.__init__(self, None, False, None)
        self._store.load(*pickled)

    @property
    def classes(self) -> list[str]:
        return self._state().classes

    @property
    def learned(self) -> dict[str, int]:
        """Messages by class, the starter's not counted."""
        return dict(self._state().learned)

    @property
    def is_spam_model(self) -> bool:
        return self._state().is_spam_model

    @property
    def starter(self) -> str | None:
        """The name of the starter that the model began from."""
        return self._state().starter

    @property
    def stem(self) -> str | None:
        return self._state().stem

    @property
    def token(self) -> str:
        """A random name that changes when the model starts afresh."""
        return self._state().token

    @property
    def thresholds(self) -> Thresholds:
        state = self._state()
        threshold, loss = state.calibration.threshold, state.calibration.estimated_loss
        return Thresholds(threshold, HAM_THRESHOLD, state.budget, loss)

    def set_budget(self, share: float) -> None:
        """Set the share of good mail that may be called spam."""
        from spamnb.model.training import calibrated

        if not 0 < share <= 0.5:
            raise ModelError(f"a budget of {share} is out of range. Give a share such as 0.001.")
        with self._store.writing() as ledger:
            self._store.save(calibrated(ledger, self._store.state._replace(budget=share)))

    def lessons(self, identities: Iterable[bytes]) -> dict[bytes, Lesson]:
        """Look messages up by `spamnb.mail.identity`."""
        with self._store.reading() as ledger:
            return ledger.lessons(identities) if self._store.exists else {}

    def classify(self, message: Message, explain: bool = False) -> Verdict:
        """Raises `MessageError` for a message that cannot be read."""
        stem = self._store.state.stem
        (verdict,) = self._judge(read_samples([message], stem, explain))
        if stem != self._store.state.stem:
            return self.classify(message, explain)
        if verdict.error:
            raise MessageError(verdict.error)
        return verdict

    def classify_many(
        self, messages: Iterable[Message], explain: bool = False
    ) -> Iterator[Verdict]:
        """Yield verdicts in order. An unreadable message is unsure, with its `error` set."""
        stem = self.stem
        for samples in read_many(_many(messages), stem, explain):
            verdicts = self._judge(samples)
            _check_stem(self._store.state, stem)
            yield from verdicts

    def learn(self, message: Message, label: str) -> Summary:
        """Learn or relabel a message. Raises `MessageError` for one that cannot be read."""
        return _alone(self.learn_many([(message, label)]))

    def learn_many(
        self, pairs: Iterable[tuple[Message, str]], *, explicit: bool = True, fresh: bool = False
    ) -> Summary:
        """Learn (message, label) pairs, all or nothing; unreadable ones are reported as skipped.

        `fresh` starts from nothing and keeps a backup. `explicit` is false for mere inferences.
        """
        # Only forgetting passes None, so a missing label must not get through as one.
        labelled = ((message, "" if label is None else label) for message, label in pairs)
        return self._apply(labelled, explicit, fresh)

    def forget(self, message: Message) -> Summary:
        """Remove exactly the counts that a message added."""
        return _alone(self.forget_many([message]))

    def forget_many(self, messages: Iterable[Message]) -> Summary:
        return self._apply(((message, None) for message in _many(messages)), True, False)

    def _state(self) -> State:
        with self._store.reading():
            return self._store.state

    def _judge(self, samples: Samples) -> list[Verdict]:
        with self._store.reading() as ledger:
            state = self._store.state
            counts = self._tally.counts(ledger, state)
            learned_as = ledger.labels(samples.identities) if state.learned else {}
        verdicts = list(judge(samples, counts, state, learned_as))
        if not samples.texts:
            return verdicts
        from spamnb.model.evidence import explain

        parts = zip(verdicts, samples.texts, samples.bags.split(), strict=True)
        return [explain(verdict, texts, bag, counts, state) for verdict, texts, bag in parts]

    def _apply(
        self, pairs: Iterable[tuple[Message, str | None]], explicit: bool, fresh: bool
    ) -> Summary:
        from spamnb.model.batch import gathered
        from spamnb.model.training import apply, check_labels

        stored = self._state()
        start = State.blank(None, self._stem_wanted) if fresh else stored
        _check_stem(start, self._stem_wanted or start.stem)
        with gathered(pairs, start) as batch:
            check_labels(start, batch.labels)
            if not batch.pending and (not fresh or batch.summary().skipped):
                return batch.summary()
            with self._tally.guarded(), self._store.writing() as ledger:
                backup = self._store.start_afresh(start) if fresh else None
                # Another process may have changed the model while the messages were being read.
                _check_stem(self._store.state, start.stem)
                check_labels(self._store.state, batch.labels)
                state, summary = apply(batch, ledger, self._tally, self._store.state, explicit)
                self._store.save(state)
        return summary._replace(backup=backup)


def _check_stem(state: State, stem: str | None) -> None:
    if state.stem != stem:
        has = f"stems in {state.stem}" if state.stem else "does not stem"
        raise ModelError(f"this model {has}. To change that, use --fresh or a new --model.")


def _many(messages: Iterable[Message]) -> Iterable[Message]:
    if isinstance(messages, str | bytes):
        raise TypeError("expected a list of messages, not one message")
    return messages


def _alone(summary: Summary) -> Summary:
    if summary.skipped:
        raise MessageError(summary.skipped[0][1])
    return summary
