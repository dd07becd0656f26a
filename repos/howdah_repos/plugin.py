"""The repository kinds, the installer and their commands."""

from howdah.hookspecs import hookimpl


@hookimpl
def howdah_repository_kinds() -> dict[str, str]:
    return {
        "git": "howdah_repos.commit:GitCommit",
        "workspace": "howdah_repos.workspace:Workspace",
        "armed": "howdah_repos.workspace:StandingWorkspace",
        "folder": "howdah_repos.folder:Folder",
    }


@hookimpl
def howdah_installers() -> dict[str, str]:
    return {"pypi": "howdah_repos.packages.installer:UvInstaller"}


@hookimpl
def howdah_commands() -> dict[str, str]:
    return {"init": "howdah_repos.init:init", "lock": "howdah_repos.packages.command:lock"}
