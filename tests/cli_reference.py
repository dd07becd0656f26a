"""Writes docs/cli.md from the commands' own help: `python -m tests.cli_reference`."""

from pathlib import Path

import click

from howdah.cli.frame import howdah

PAGE = Path(__file__).parent.parent / "docs" / "cli.md"

_HEAD = """\
# Command line

This is each command's `--help`. `python -m tests.cli_reference` rewrites the page.
[Writing jobs](jobs.md#exit-status-and---json) has the exit statuses.
"""


def contexts(command=howdah, name="howdah", parent=None):
    """Yield a context for a command, and for each one below it."""
    context = click.Context(command, parent, name, terminal_width=98, **command.context_settings)
    yield context
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from contexts(command.get_command(context, child), child, context)


def render():
    sections = [_HEAD]
    for context in contexts():
        text = "\n".join(line.rstrip() for line in context.get_help().splitlines())
        sections.append(f"## {context.command_path}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(render())
