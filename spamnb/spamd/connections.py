"""One request and its reply on each connection, within bounds of time, number and memory."""

import asyncio
import time
from typing import cast
from urllib.parse import quote

from spamnb.spamd.log import Log
from spamnb.spamd.protocol import Request, RequestError, RequestReader, Status
from spamnb.spamd.replies import Reply, refusal
from spamnb.spamd.service import Service

MAX_CONNECTIONS = 600
MAX_BUFFERED_BYTES = 256 * 2**20
SECONDS_TO_BEGIN_WHEN_STOPPING = 1


class Clients:
    """The open connections. When room runs out, whoever has taken the most makes way."""

    def __init__(self, service: Service, log: Log, timeout: float) -> None:
        self.service = service
        self.log = log
        self.timeout = timeout
        self._buffered: dict[Connection, int] = {}
        self._total = 0

    def add(self, connection: "Connection") -> None:
        self._buffered[connection] = 0
        if len(self._buffered) > MAX_CONNECTIONS:
            oldest = next(other for other in self._buffered if not other.is_queued)
            oldest.drop(RequestError(Status.TEMPFAIL, "too many connections are open"))

    def remove(self, connection: "Connection") -> None:
        self._total -= self._buffered.pop(connection, 0)

    def account(self, connection: "Connection", size: int) -> None:
        """Note how many bytes are held for a connection."""
        self._total += size - self._buffered[connection]
        self._buffered[connection] = size
        while self._total > MAX_BUFFERED_BYTES:
            largest = max(self._buffered, key=self._buffered.__getitem__)
            largest.drop(RequestError(Status.TEMPFAIL, "too much mail is arriving at once"))

    async def finish(self) -> None:
        """Wait for the requests in hand, but only briefly for a client that has said nothing."""
        deadline = time.monotonic() + SECONDS_TO_BEGIN_WHEN_STOPPING
        while self._buffered:
            await asyncio.sleep(0.01)
            if time.monotonic() > deadline:
                for connection in [each for each in self._buffered if not each.received]:
                    connection.drop(RequestError(Status.TEMPFAIL, "the server is stopping"))


class Connection(asyncio.Protocol):
    def __init__(self, clients: Clients, may_learn: bool) -> None:
        self.received = 0
        self.is_queued = False
        self._clients = clients
        self._may_learn = may_learn
        self._reader = RequestReader()
        self._is_reading = True
        self._began = time.monotonic()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._start_timer()
        self._clients.add(self)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._is_reading and self.received:
            self._record("the client left")
        self._timer.cancel()
        self._clients.remove(self)

    def data_received(self, data: bytes) -> None:
        if not self._is_reading:
            return
        self.received += len(data)
        try:
            request = self._reader.feed(data)
        except RequestError as error:
            self._refuse_early(error)
            return
        if request is None:
            self._clients.account(self, self.received)
        else:
            self._answer(request)

    def eof_received(self) -> bool:
        """Clients half-close once they have sent, so stay open if a reply is still to come."""
        if self._is_reading and self.received:
            try:
                self._answer(self._reader.finish())
            except RequestError as error:
                self._send(refusal(error))
        return self.is_queued

    def drop(self, error: RequestError) -> None:
        self._clients.remove(self)
        if self._is_reading:
            self._write(refusal(error))
            self._transport.close()
        else:
            self._transport.abort()

    def _refuse_early(self, error: RequestError) -> None:
        """Discard the rest of the request: a client cut off while sending may not read why."""
        self._write(refusal(error))
        self._clients.account(self, 0)
        if not self._transport.is_closing():
            self._transport.write_eof()

    def _answer(self, request: Request) -> None:
        try:
            reply = self._clients.service.answer(request, self._may_learn)
        except RequestError as error:
            reply = refusal(error)
        if isinstance(reply, Reply):
            self._send(reply)
            return
        self.is_queued = True
        self._stop_reading()
        self._timer.cancel()
        self._clients.account(self, 0)  # the queue has bounds of its own
        reply.add_done_callback(self._send_queued)

    def _send_queued(self, reply: asyncio.Future[Reply]) -> None:
        self.is_queued = False
        if self._transport.is_closing():
            self._record(f"{reply.result().outcome}, but the client left")
        else:
            self._start_timer()
            self._send(reply.result())

    def _send(self, reply: Reply) -> None:
        self._write(reply)
        self._transport.close()
        self._clients.account(self, len(reply.data))

    def _write(self, reply: Reply) -> None:
        if not self._transport.is_closing():
            self._transport.write(reply.data)
        self._stop_reading()
        self._record(reply.outcome)

    def _stop_reading(self) -> None:
        self._is_reading = False
        self._reader.release()

    def _start_timer(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(self._clients.timeout, self._time_out)

    def _time_out(self) -> None:
        self.drop(RequestError(Status.TIMEOUT, "the request took too long to arrive"))

    def _record(self, outcome: str) -> None:
        head = self._reader.head
        verb, user = (head.verb, quote(head.user[:200], safe="@+")) if head else ("-", "")
        milliseconds = (time.monotonic() - self._began) * 1000
        self._clients.log.write(
            f"{verb} user={user or '-'} bytes={self.received} ms={milliseconds:.1f} {outcome}"
        )
