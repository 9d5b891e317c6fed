"""Options that several commands share."""

from pathlib import Path

import click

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
    type=click.FloatRange(0, 0.5, min_open=True),
    metavar="SHARE",
    help="The share of good mail that may be called spam. A new model has 0.001.",
)
stem_option = click.option(
    "--stem", metavar="LANGUAGE", help="Reduce words to their stems, such as --stem english."
)
