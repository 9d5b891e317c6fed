"""Runs the daemon until it is told to stop."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial

import uvloop

from spamnb.spamd.connections import Clients, Connection
from spamnb.spamd.listeners import Listener
from spamnb.spamd.log import Log
from spamnb.spamd.models import Models
from spamnb.spamd.service import Service

SECONDS_TO_EMPTY_BACKLOG = 0.05
THREAD_SWITCH_SECONDS = 0.0002


def serve(listeners: Sequence[Listener], models: Models, timeout: float) -> None:
    """Answer requests until SIGTERM or SIGINT, then finish those in hand."""
    # The loop gives up the interpreter lock dozens of times a message, and by default
    # would wait 5 ms each time for a busy thread to hand it back.
    sys.setswitchinterval(THREAD_SWITCH_SECONDS)
    gc.freeze()
    with closing(Log()) as log, closing(Service(models)) as service:
        # asyncio's own loop costs twice as much for each connection.
        uvloop.run(_serve(listeners, Clients(service, log, timeout)))


async def _serve(listeners: Sequence[Listener], clients: Clients) -> None:
    loop = asyncio.get_running_loop()
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        loop.add_signal_handler(number, stopping.set)
    servers = []
    for listener in listeners:
        connect = partial(Connection, clients, listener.may_learn)
        is_unix = listener.socket.family == socket.AF_UNIX
        create = loop.create_unix_server if is_unix else loop.create_server
        servers.append(await create(connect, sock=listener.socket, backlog=socket.SOMAXCONN))
        clients.log.write(f"Listening on {listener.address}")
    await stopping.wait()
    await asyncio.sleep(SECONDS_TO_EMPTY_BACKLOG)
    for server in servers:
        server.close()
    await asyncio.sleep(0.01)  # lets the last connections to be accepted announce themselves
    await clients.finish()
