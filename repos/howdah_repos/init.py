"""`howdah init`."""

import re
from pathlib import Path

import click

from howdah.errors import HowdahError
from howdah.home import HOME_FILE
from howdah_repos.remote import Remote, check_ref, check_subfolder


@click.command()
@click.argument("url")
@click.option(
    "--ref", metavar="REF", help="A branch, tag or commit.  [default: the remote's default branch]"
)
@click.option(
    "--path", metavar="DIR", default="", help="The repository's subfolder that holds the modules."
)
@click.option(
    "--name",
    metavar="NAME",
    default="jobs",
    show_default=True,
    help="What --ref NAME=REF calls it.",
)
def init(url: str, ref: str | None, path: str, name: str) -> None:
    """Write a howdah.toml here, so that commands need no --repo.

    URL is the Git repository that holds your modules. A local path will do.

    Example: howdah init git@example.com:data/jobs.git --ref main
    """
    if not re.fullmatch(r"[A-Za-z0-9_-]+", name):
        raise HowdahError(f"The name {name!r} may hold only letters, digits, - and _.")
    location = Remote(url).location
    settings = {"url": location, "ref": ref and check_ref(ref), "path": check_subfolder(path)}
    lines = [f"{key} = {_quote(value)}\n" for key, value in settings.items() if value]
    file = Path(HOME_FILE).absolute()
    try:
        with file.open("x", encoding="utf-8") as home:
            home.writelines([f"[repositories.{name}]\n", *lines])
    except FileExistsError:
        raise HowdahError(
            f"{file} exists already. To add the repository, put this in it:\n\n"
            f"[repositories.{name}]\n{''.join(lines)}"
        ) from None
    click.echo(f"Wrote {file}. `howdah list` shows its components.", err=True)
    if location != url:
        click.echo(
            "The credentials in the URL were left out. Give them to a Git credential helper:\n"
            "  git config --global credential.helper cache  # or your system's keychain\n"
            "and then run `git ls-remote` on the URL once, which asks for them.",
            err=True,
        )


def _quote(text: str) -> str:
    if re.search(r"[\ud800-\udfff]", text):
        raise HowdahError(f"{text!r} is not UTF-8, so {HOME_FILE} can't hold it. Rename it.")
    return '"' + re.sub(r'["\\\x00-\x1f\x7f]', lambda found: f"\\u{ord(found[0]):04x}", text) + '"'
