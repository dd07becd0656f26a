"""The `howdah` command: finds subcommands through hooks, and turns errors into exit statuses."""

import errno
import os
import signal
import sys
from functools import cached_property
from typing import Any

import click

from howdah import hookspecs
from howdah.cli.options import while_read
from howdah.errors import HowdahError, missing_package
from howdah.plugins import Plugins
from howdah.version import __version__

INTERRUPTED = 128 + signal.SIGINT
UNREAD = 128 + signal.SIGPIPE

_FULL_DISK = (
    "No space left on device. Free some space, as `howdah cache prune` does, or point the output, "
    "HOWDAH_CACHE, HOWDAH_STATE or TMPDIR at a larger disk."
)


class _Commands(click.Group):
    @cached_property
    def _installed(self) -> Plugins:
        return Plugins()

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(self._installed.offers(hookspecs.howdah_commands))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        plugins = self._installed
        try:
            if cmd_name not in self.list_commands(ctx):
                from howdah.runtime import Runtime

                plugins = Runtime().plugins  # Only now is it worth fetching the home's add-ons.
            command: click.Command = plugins.load(hookspecs.howdah_commands, "command", cmd_name)
        except HowdahError as error:
            return _unavailable(cmd_name, error)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(INTERRUPTED)
        except BrokenPipeError:  # End as other programs do before `| head`.
            for stream in (sys.stdout, sys.stderr):
                with while_read(stream):
                    pass
            ctx.exit(UNREAD)
        except ModuleNotFoundError as error:  # Extras are imported only when they are used.
            raise missing_package(error) from error


def _unavailable(name: str, error: HowdahError) -> click.Command:
    # A stand-in, so that one broken add-on can't spoil --help or completion.
    def fail() -> None:
        raise error

    lenient = {"ignore_unknown_options": True, "allow_extra_args": True}
    return click.Command(
        name, lenient, fail, help="Unavailable; run it to see why.", add_help_option=False
    )


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="howdah %(version)s")
def howdah() -> None:
    """Run Python jobs straight from Git, on a laptop, on Hadoop or on Spark.

    \b
    Example:
      howdah new hello
      howdah run hello/count -i notes.txt

    \b
    Shell completion (for zsh or fish, write that name in place of bash):
      eval "$(_HOWDAH_COMPLETE=bash_source howdah)"
    """


def run() -> None:
    """Run the command line."""
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) == signal.SIG_DFL:  # Not under nohup.
            signal.signal(stop, signal.default_int_handler)
    try:
        howdah(prog_name="howdah")
    except (HowdahError, OSError) as error:
        if os.environ.get("HOWDAH_TRACEBACK"):
            raise
        click.echo(f"Error: {_worded(error)}", err=True)
        sys.exit(getattr(error, "exit_status", HowdahError.exit_status))


def _worded(error: HowdahError | OSError) -> str:
    if isinstance(error, OSError) and os.strerror(errno.ENOSPC) in str(error):
        return _FULL_DISK
    if isinstance(error, OSError) and error.filename and not error.filename2:
        return f"Can't use {error.filename}: {error.strerror}."
    return str(error)
