"""The `spamnb` command: finds the subcommand, and turns every error into a message."""

import gc
import os
import sys
from importlib import import_module

import click

from spamnb import __version__
from spamnb.cli.output import notice
from spamnb.errors import SpamnbError

COMMANDS = (
    "classify", "filter", "undo", "train", "forget", "evaluate",
    "tag", "serve", "inspect", "info", "corpus",
)  # fmt: skip
BOGOFILTER_ERROR = 3
TRY_AGAIN_LATER = 75
INTERRUPTED = 130


class Commands(click.Group):
    """Imports a subcommand's module only when it is needed."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"spamnb.cli.{cmd_name}").command if cmd_name in COMMANDS else None


@click.group("spamnb", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="spamnb")
def cli() -> None:
    """Filter spam and classify text with naive Bayes."""


def main() -> None:
    # No BLAS routine is on the hot path, and starting its threads slows every cold start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(50_000)
    sys.exit(_run(sys.argv[1:]))


def _run(arguments: list[str]) -> int:
    try:
        return cli.main(arguments, "spamnb", standalone_mode=False) or 0
    except click.Abort:
        return INTERRUPTED
    except click.ClickException as error:
        error.show()
        status = error.exit_code
    except (SpamnbError, OSError) as error:
        notice(f"spamnb: {error}")
        status = 1
    if "tag" in arguments[:3]:
        return TRY_AGAIN_LATER
    return BOGOFILTER_ERROR if "--exit-code" in arguments else status
