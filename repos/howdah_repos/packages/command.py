"""`howdah lock`."""

from pathlib import Path

import click

from howdah.errors import counted


@click.command()
@click.argument("modules", nargs=-1, required=True, metavar="MODULE...")
@click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder that holds the modules. By default, the working folder or the home's.",
)
@click.option("--upgrade", is_flag=True, help="Take the newest versions that are allowed.")
@click.option("--offline", is_flag=True, help="Use what was fetched last, and no network.")
def lock(modules: tuple[str, ...], workspace: Path | None, upgrade: bool, offline: bool) -> None:
    """Pin modules' dependencies in lock files to commit.

    MODULE is a name or a folder. Modules that are locked together get the same versions.

    Example: howdah lock wordcount
    """
    from howdah_repos.packages.locking import find_working_copy, write_locks

    folders = [find_working_copy(module, workspace) for module in modules]
    for file, count in write_locks(folders, offline=offline, upgrade=upgrade).items():
        click.echo(f"Pinned {counted(count, 'package')} in {file}", err=True)
