"""The component type `hadoop.configuration`."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from howdah.component import Component, ComponentType
from howdah.errors import HowdahError
from howdah_hadoop import environment
from howdah_hadoop.cluster import HadoopCluster, Settings
from howdah_hadoop.sitefiles import Configuration, read_site_files

if TYPE_CHECKING:
    from howdah.runtime import Runtime


class HadoopConfiguration(ComponentType):
    """Builds a `HadoopCluster` from the folder that is named after the component."""

    def build(self, component: Component, runtime: Runtime) -> HadoopCluster:
        settings = component.settings(Settings)
        if settings.conf_dir:
            site = _read_outside(Path(os.path.expanduser(settings.conf_dir)), component)
        else:
            site = read_site_files(runtime.folder(component.module) / component.name, component.id)
        if settings.python_archive and settings.python.startswith("/"):
            raise HowdahError(
                f"{component.where}: with `python_archive`, `python` is a path inside the archive, "
                'such as "bin/python3".'
            )
        if (archive := settings.python_archive) and not archive.startswith("hdfs://"):
            if "://" in archive:
                raise HowdahError(
                    f"{component.where}: `python_archive` must be a path or an hdfs:// URL."
                )
            path = runtime.folder(component.module) / os.path.expanduser(archive)
            settings = msgspec.structs.replace(settings, python_archive=str(path))
        if settings.ca_file:
            path = runtime.folder(component.module) / os.path.expanduser(settings.ca_file)
            settings = msgspec.structs.replace(settings, ca_file=str(path))
        return HadoopCluster(component.id, site, settings)

    def describe(self, component: Component, runtime: Runtime) -> dict[str, object]:
        cluster = self.build(component, runtime)
        site = cluster.configuration
        details: dict[str, object] = {
            "file system": "hidden" if "fs.defaultFS" in site.secrets else cluster.default_fs,
            "namenodes": cluster.namenodes,
            "resource managers": cluster.resource_managers,
            "history server": cluster.history_server,
            "user": "that of the Kerberos ticket" if cluster.kerberos else cluster.user,
            "version": cluster.version,
            "python": cluster.python,
            "workspace": "hidden" if "howdah.workspace" in site.secrets else cluster.workspace,
            "properties": len(site),
            "final": sorted(site.final),
            "withheld as secret": sorted(site.secrets),
        }
        try:
            cluster.require_yarn()
        except HowdahError as refusal:
            # Site files for HDFS alone are of use to the local engine, so they pass `check`.
            details["can't run jobs"] = str(refusal)
        return {name: value for name, value in details.items() if value}


def _read_outside(folder: Path, component: Component) -> Configuration:
    if not folder.is_absolute():
        raise HowdahError(f"{component.where}: `conf_dir` must be an absolute path.")
    try:
        return read_site_files(folder)
    except HowdahError as error:
        own = component.id != environment.COMPONENT
        origin = f"`conf_dir` in {component.where}" if own else "$HADOOP_CONF_DIR"
        raise HowdahError(f"{error} The folder is named by {origin}.") from None
