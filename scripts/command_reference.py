"""Print the command reference: python scripts/command_reference.py > docs/commands.md"""

from collections.abc import Iterator

import click

from spamnb.cli import cli

INTRODUCTION = """\
# Commands

Generated from `--help` by `scripts/command_reference.py`.

Results go to standard output; notices and progress go to standard error. `-` is standard input.
The exit status is 0 for any verdict, 1 for an error, 2 for a usage error and 130 after Ctrl-C,
except with `classify --exit-code` and for [`tag`](delivery.md). `NO_COLOR` turns colour off.

For completion in bash, add this to `~/.bashrc`. There are also `zsh_source` and `fish_source`.

```sh
eval "$(_SPAMNB_COMPLETE=bash_source spamnb)"
```
"""


def sections(context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n\n```text\n{context.get_help()}\n```\n"
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            command = group.get_command(context, name)
            assert command
            yield from sections(click.Context(command, context, name))


if __name__ == "__main__":
    root = click.Context(cli, info_name="spamnb", terminal_width=96, **cli.context_settings)
    print(INTRODUCTION, *sections(root), sep="\n", end="")
