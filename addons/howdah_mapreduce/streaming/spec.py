"""A `streaming.job`'s table. It is checked by hand, as tasks have only the standard library."""

import re
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from howdah.component import Component
from howdah.errors import HowdahError
from howdah_mapreduce.jobs.defaults import RunDefaults, read_defaults

ROLES = ("mapper", "combiner", "reducer")


class Spec(NamedTuple):
    """What to run."""

    commands: Mapping[str, list[str]]  # By role.
    env: Mapping[str, Any]
    defaults: RunDefaults


def read_spec(component: Component) -> Spec:
    """Check and return all its keys."""
    table, where = component.table, component.where
    defaults = read_defaults(component, [*ROLES, "env"])
    commands = {r: _words(table[r], f"{where}: `{r}`") for r in ROLES if r in table}
    if not commands:
        raise HowdahError(f'{where}: add a command, such as mapper = "python3 mapper.py".')
    if "reducer" not in commands and table.keys() & {"combiner", "reducers"}:
        raise HowdahError(
            f"{where}: a job with no `reducer` is map only, and has no `combiner` or `reducers`. "
            'To sort and pass on the lines, add reducer = "cat".'
        )
    _variables(defaults.params, f"{where}: `params`")
    return Spec(commands, _variables(table.get("env", {}), f"{where}: `env`"), defaults)


def _words(command: object, what: str) -> list[str]:
    """Split as Streaming does: quotes group, and a backslash or a $ means nothing."""
    if not isinstance(command, str) or not command.strip() or "\0" in command:
        raise HowdahError(f'{what} must be a command in a string, such as "python3 script.py".')
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise HowdahError(f"{what} opens a quote and does not close it: {command}") from None


def _variables(table: object, what: str) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise HowdahError(f'{what} must be a table, such as {{ NAME = "value" }}.')
    for name, value in table.items():
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise HowdahError(f"{what} has {name!r}. Name a variable with letters, digits and _.")
        if not isinstance(value, str | int | float) or "\0" in str(value):
            raise HowdahError(f"{what} has {name} = {value!r}. Give it text, a number or a bool.")
    return table
