"""Options that several commands share."""

from pathlib import Path

import click


def _check_budget(_: click.Context, __: click.Parameter, share: float | None) -> float | None:
    if share is not None and not 0 < share <= 0.5:
        raise click.BadParameter("give a share above 0 and up to 0.5, such as 0.001.")
    return share


model_option = click.option(
    "--model",
    "model_path",
    type=click.Path(dir_okay=False, readable=False, path_type=Path),
    envvar="SPAMNB_MODEL",
    show_envvar=True,
    help="The model file. By default, your own mail model.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
budget_option = click.option(
    "--ham-budget",
    type=float,
    callback=_check_budget,
    metavar="SHARE",
    help="The share of good mail that may be called spam. A new model has 0.001.",
)
stem_option = click.option(
    "--stem", metavar="LANGUAGE", help="Reduce words to their stems, such as --stem english."
)
