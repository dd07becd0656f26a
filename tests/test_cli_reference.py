import re
import subprocess
import sys

from tests.cli_reference import PAGE, contexts


def test_the_page_is_current(pytestconfig):
    # In a new process, since click remembers how other tests have invoked a command.
    code = "from tests.cli_reference import render; print(render(), end='')"
    page = subprocess.check_output([sys.executable, "-c", code], cwd=pytestconfig.rootpath)

    assert PAGE.read_bytes() == page, "Run `python -m tests.cli_reference`."


def test_every_command_has_an_example_of_itself():
    lacking = [
        context.command_path
        for context in contexts()
        if not re.search(rf"Examples?:.*{context.command_path}\b", context.command.help, re.DOTALL)
    ]
    assert lacking == []
