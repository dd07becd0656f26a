"""What the Hadoop add-on offers. Every command imports this, so it imports next to nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

from howdah.hookspecs import hookimpl

if TYPE_CHECKING:
    from howdah.repository import RepositorySpec
    from howdah.runtime import Runtime


@hookimpl
def howdah_commands() -> dict[str, str]:
    return {
        "cluster": "howdah_hadoop.commands:cluster",
        "sandbox": "howdah_hadoop.sandbox.commands:sandbox",
    }


@hookimpl
def howdah_component_types() -> dict[str, str]:
    return {
        "hadoop.configuration": "howdah_hadoop.component:HadoopConfiguration",
        "hadoop.version": "howdah_hadoop.versions.map:Version",
    }


@hookimpl
def howdah_engines() -> dict[str, str]:
    return {"yarn": "howdah_hadoop.yarn.engine:YarnEngine"}


@hookimpl
def howdah_file_systems() -> dict[str, str]:
    return {"hdfs": "howdah_hadoop.connect:connect"}


@hookimpl
def howdah_repository_kinds() -> dict[str, str]:
    return {"hadoop-conf-dir": "howdah_hadoop.environment:EnvironmentSnapshot"}


@hookimpl
def howdah_repositories() -> list[RepositorySpec]:
    from howdah_hadoop import environment
    from howdah_hadoop.sandbox.layout import repositories

    return [*repositories(), *environment.repositories()]


@hookimpl
def howdah_details(runtime: Runtime) -> list[str]:
    from howdah_hadoop.versions.map import describe_map

    return describe_map(runtime)
