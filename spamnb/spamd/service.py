"""Decides where a request is answered, so that ordinary mail never waits for slow work.

Ordinary mail is classified at once, on the event loop, which never waits for a lock. Large
messages and lessons queue on threads that have models of their own.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from spamnb.errors import MessageError, ModelBusyError
from spamnb.spamd.models import WAIT_SECONDS, Models, OpenModels
from spamnb.spamd.protocol import Request, RequestError, Status
from spamnb.spamd.replies import FIXED_REPLIES, Reply, answer, refusal
from spamnb.spamd.tagging import GZIP_MAGIC

LARGE_MESSAGE_BYTES = 64 * 1024
MODELS_ON_THE_LOOP = 8
LESSON_LANES = 3
MAX_QUEUED_REQUESTS = 100
MAX_QUEUED_BYTES = 64 * 2**20
FIRST_RETRY_SECONDS = 0.002
LONGEST_RETRY_SECONDS = 0.1


class Queue:
    """Bounds the requests that are waiting for one kind of slow work."""

    def __init__(self, work: Callable[[str, Request], Awaitable[Reply]]) -> None:
        self._work = work
        self._sizes: dict[asyncio.Future[Reply], int] = {}

    def submit(self, name: str, request: Request) -> asyncio.Future[Reply]:
        sizes = self._sizes.values()
        if len(sizes) >= MAX_QUEUED_REQUESTS or sum(sizes) >= MAX_QUEUED_BYTES:
            raise RequestError(Status.TEMPFAIL, "too much work is waiting; try again later")
        reply = asyncio.ensure_future(self._work(name, request))
        self._sizes[reply] = len(request.body)
        reply.add_done_callback(self._sizes.pop)
        return reply


class Lane(Queue):
    """A queue with a thread and one open model."""

    def __init__(self, models: Models) -> None:
        super().__init__(self._answer_on_thread)
        self._open = OpenModels(models.open, capacity=1)
        self._thread = ThreadPoolExecutor(1)

    def close(self) -> None:
        self._thread.shutdown()
        self._open.close()

    def _answer_on_thread(self, name: str, request: Request) -> Awaitable[Reply]:
        return asyncio.wrap_future(self._thread.submit(_answer, self._open, name, request))


class Service:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._open = OpenModels(partial(models.open, wait=0), MODELS_ON_THE_LOOP)
        self._locked_out = Queue(self._answer_when_unlocked)
        self._large = Lane(models)
        self._lessons = [Lane(models) for _ in range(LESSON_LANES)]

    def answer(self, request: Request, may_learn: bool) -> Reply | asyncio.Future[Reply]:
        if request.verb in FIXED_REPLIES:
            return FIXED_REPLIES[request.verb]
        name = self._models.name_for(request)
        if request.verb == "TELL":
            if not may_learn:
                raise RequestError(Status.UNAVAILABLE, "learning over TCP needs --allow-tell")
            # One model's lessons stay in order, and its write lock holds up only its own lane.
            return self._lessons[hash(name) % LESSON_LANES].submit(name, request)
        start = request.start_of_message(LARGE_MESSAGE_BYTES)
        if len(start) == LARGE_MESSAGE_BYTES or start.startswith(GZIP_MAGIC):
            return self._large.submit(name, request)
        reply = _answer(self._open, name, request)
        return self._locked_out.submit(name, request) if reply is _LOCKED else reply

    def close(self) -> None:
        for lane in (self._large, *self._lessons):
            lane.close()
        self._open.close()

    async def _answer_when_unlocked(self, name: str, request: Request) -> Reply:
        """A model cannot be read during the moment that someone commits to it."""
        deadline, pause = time.monotonic() + WAIT_SECONDS, FIRST_RETRY_SECONDS
        reply = _LOCKED
        while reply is _LOCKED and time.monotonic() < deadline:
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, LONGEST_RETRY_SECONDS)
            reply = _answer(self._open, name, request)
        return reply


_LOCKED = refusal(RequestError(Status.TEMPFAIL, "the model is locked; try again later"))


def _answer(models: OpenModels, name: str, request: Request) -> Reply:
    try:
        return answer(models.get(name), request)
    except ModelBusyError:
        return _LOCKED
    except (RequestError, MessageError) as error:
        return refusal(error)
    except Exception as error:
        models.discard(name)  # so that a repaired model is picked up without a restart
        return refusal(error)
