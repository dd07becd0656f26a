import re
import shlex
import subprocess
import sys

import click
import pytest

from howdah.cli.frame import howdah
from tests.cli_reference import PAGE, contexts

every_command = pytest.mark.parametrize("context", list(contexts()), ids=lambda it: it.command_path)


def test_the_page_is_current(pytestconfig):
    # In a new process, since click remembers how other tests have invoked a command.
    code = "from tests.cli_reference import render; print(render(), end='')"
    page = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)

    assert PAGE.read_bytes() == page, "Run `python -m tests.cli_reference`."


@every_command
def test_help_describes_each_option_and_argument(context):
    prose = re.split("Examples?:", context.command.help)[0]
    assert "\b" not in context.get_help()
    for parameter in context.command.get_params(context):
        metavar = parameter.make_metavar(context)
        if isinstance(parameter, click.Argument):
            assert re.search(rf"\b{metavar.strip('[].')}\b", prose), metavar
        else:
            assert parameter.help, parameter.name
            assert parameter.is_flag or metavar != "TEXT", parameter.name


@every_command
def test_help_has_an_example_that_the_command_line_accepts(context, monkeypatch):
    _, examples = re.split("Examples?:", context.command.help)
    reached = []
    monkeypatch.setattr(click.Command, "invoke", lambda _, it: reached.append(it.command_path))

    for example in re.findall(r"^ *howdah (.*)", examples, re.MULTILINE):
        assert example in click.Context(context.command, terminal_width=78).get_help()  # Unbroken.
        howdah.main(shlex.split(example), "howdah", standalone_mode=False)

    assert context.command_path in reached
