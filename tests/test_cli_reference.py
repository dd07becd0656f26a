import re

from tests.cli_reference import PAGE, contexts, render


def test_the_page_is_current():
    assert PAGE.read_text() == render(), "Run `python -m tests.cli_reference`."


def test_every_command_has_an_example_of_itself():
    lacking = [
        context.command_path
        for context in contexts()
        if not re.search(rf"Examples?:.*{context.command_path}\b", context.command.help, re.DOTALL)
    ]
    assert lacking == []
