"""`--cluster`: read and vectorise on other machines."""

from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from spamnb.sources import Item

cluster_option = click.option(
    "--cluster", metavar="ADDRESS", help="Parse on the Dask cluster with this scheduler."
)


def connected(address: str | None) -> AbstractContextManager[None]:
    from spamnb.workers import cluster

    return cluster(address) if address else nullcontext()


def portable(items: "Iterable[Item]", address: str | None) -> "Iterable[Item]":
    """Another machine cannot open our paths, so it is sent the messages themselves."""
    return (item.loaded() for item in items) if address else items
