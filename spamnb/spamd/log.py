"""The request log, written by a thread so that a stalled reader stalls no mail."""

import os
import threading
import time
from collections import deque
from contextlib import suppress

STDERR = 2
MAX_WAITING_LINES = 10_000
SECONDS_BETWEEN_WRITES = 0.05
SECONDS_FOR_LAST_WRITE = 2


class Log:
    def __init__(self) -> None:
        self._lines: deque[str] = deque(maxlen=MAX_WAITING_LINES)
        self._wanted = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._write_until_closed, daemon=True)
        self._thread.start()

    def write(self, line: str) -> None:
        self._lines.append(line if line.isprintable() else ascii(line))
        if not self._wanted.is_set():
            self._wanted.set()

    def close(self) -> None:
        self._closing = True
        self._wanted.set()
        self._thread.join(SECONDS_FOR_LAST_WRITE)

    def _write_until_closed(self) -> None:
        while self._lines or not self._closing:
            self._wanted.wait()
            time.sleep(SECONDS_BETWEEN_WRITES)
            self._wanted.clear()
            data = "".join(f"{self._lines.popleft()}\n" for _ in range(len(self._lines))).encode()
            with suppress(OSError):
                while data:
                    data = data[os.write(STDERR, data) :]
