from typing import TYPE_CHECKING

import click

from spamnb.cli.options import json_option, model_option
from spamnb.cli.output import notice, print_json, printable
from spamnb.cli.source_options import source_options

if TYPE_CHECKING:
    from spamnb.sources import Item, Reading


@click.command("inspect")
@click.argument("sources", nargs=-1, metavar="[SOURCE]...")
@json_option
@model_option
@source_options
def command(sources: tuple[str, ...], as_json: bool, model_path: object, reading: "Reading") -> int:
    """Show what the classifier reads in each message.

    Example: spamnb inspect message.eml
    """
    from spamnb.sources import read_sources

    unreadable = 0
    for item in read_sources(sources or ["-"], reading):
        row = _row(item)
        unreadable += "error" in row
        if as_json:
            print_json(row)
        else:
            click.echo(_for_people(row))
    if unreadable:
        notice(f"spamnb: {unreadable:,} could not be read; see the rows with an error.")
    return 1 if unreadable else 0


def _row(item: "Item") -> dict[str, str]:
    from spamnb.errors import MessageError
    from spamnb.features.normalise import normalise
    from spamnb.mail import parse

    row = {"source": item.source} | ({"label": item.label} if item.label else {})
    try:
        document = parse(item.read())
    except MessageError as error:
        return row | {"error": str(error)}
    return row | {
        "subject": normalise(document.subject).strip(),
        "body": normalise(document.body).strip(),
        "links": document.links,
        "structure": document.structure,
    }


def _for_people(row: dict[str, str]) -> str:
    """The body is indented, so that a message cannot pass its text off as another row."""
    lines = [f"{name}: {value}" for name, value in row.items() if value and name != "body"]
    lines += ["    " + line for line in row.get("body", "").splitlines()]
    return "".join(printable(line).rstrip() + "\n" for line in lines)
