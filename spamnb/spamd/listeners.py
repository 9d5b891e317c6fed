"""The sockets that the daemon listens on, and who may use them."""

import grp
import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from spamnb.errors import SpamnbError


class Listener(NamedTuple):
    socket: socket.socket
    address: str
    may_learn: bool


@contextmanager
def tcp_listener(host: str, port: int, may_learn: bool) -> Iterator[Listener]:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family)
    except OSError as error:
        raise SpamnbError(
            f"Cannot listen on {host} port {port}: {error.strerror}. Try another --port or --host."
        ) from error
    with listening:
        yield Listener(listening, "{}:{}".format(*listening.getsockname()), may_learn)


@contextmanager
def unix_listener(path: Path, group: str | None) -> Iterator[Listener]:
    group_id = None if group is None else _group_id(group)
    with socket.socket(socket.AF_UNIX) as listening:
        try:
            _remove_if_stale(path)
            listening.bind(str(path))
            # Nobody can connect until `listen`, so the socket is never open to others.
            path.chmod(0o600)
        except OSError as error:
            raise SpamnbError(
                f"Cannot listen on {path}: {error.strerror or error}. Try another --socket."
            ) from error
        try:
            if group_id is not None:
                _admit(path, group_id)
            listening.listen()
            yield Listener(listening, str(path), may_learn=True)
        finally:
            listening.close()
            # A successor may have taken the path while the last requests were being finished.
            with suppress(SpamnbError, OSError):
                _remove_if_stale(path)


def _group_id(group: str) -> int:
    try:
        return int(group) if group.isdecimal() else grp.getgrnam(group).gr_gid
    except KeyError:
        raise SpamnbError(f"There is no group named {group}. Check --socket-group.") from None


def _admit(path: Path, group_id: int) -> None:
    try:
        os.chown(path, -1, group_id)
    except PermissionError:
        raise SpamnbError(
            "Only a member of the --socket-group can use it. Join it first."
        ) from None
    path.chmod(0o660)


def _remove_if_stale(path: Path) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise SpamnbError(f"{path} exists and is not a socket. Choose another --socket.")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()
            return
    raise SpamnbError(f"A server is listening on {path}. Stop it, or choose another --socket.")
