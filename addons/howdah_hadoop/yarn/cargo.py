"""Ships all that a stage's tasks need: Howdah, the job's modules and packages, and side files."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from howdah.lock import Lock
from howdah.packages import Platform
from howdah_hadoop.hdfs import Status
from howdah_hadoop.yarn import deployment
from howdah_hadoop.yarn.connection import Connection
from howdah_hadoop.yarn.master import Resource
from howdah_mapreduce.engines import archives, nodes
from howdah_mapreduce.engines.engine import Context
from howdah_mapreduce.work import Stage


class Load(NamedTuple):
    """What is on the cluster for one stage, and how its tasks find it."""

    lock: Lock
    jar: Status
    resources: list[Resource]
    has_packages: bool
    from_home: Mapping[str, str]
    side_files: Mapping[str, str]


class Cargo:
    """Ships each thing once in a run, however many stages use it."""

    def __init__(self, connection: Connection, context: Context) -> None:
        self._connection = connection
        self._context = context
        self._code: dict[tuple[Platform, frozenset[str]], Load] = {}
        self._side_links: dict[str, str] = {}

    def load(self, stage: Stage, platform: Platform) -> Load:
        key = platform, archives.stage_libraries(self._context, stage)
        if key not in self._code:
            self._code[key] = self._ship_code(*key)
        resources, paths = self._ship_side_files(stage.side_files)
        code = self._code[key]
        return code._replace(resources=[*code.resources, *resources], side_files=paths)

    def _ship_code(self, platform: Platform, libraries: frozenset[str]) -> Load:
        context, store = self._context, self._connection.store
        lock, layout = context.runtime.provide(context.lock, platform)
        from_home = self._from_home(lock) if context.cluster.node_home else {}
        wanted = deployment.howdah_archives(self._connection, platform, libraries)
        wanted += archives.job_archives(lock, layout, platform, without=from_home)
        jar, resources = deployment.ship(self._connection, context.run, wanted)
        context.details.update(
            hadoop=self._connection.yarn.version,
            node_platform=str(platform),
            node_packages=list(lock.packages),
            uploaded=sorted(name for name in store.uploaded if not name.startswith("howdah-")),
        )
        return Load(lock, jar, resources, bool(layout.packages), from_home, {})

    def _from_home(self, lock: Lock) -> dict[str, str]:
        """Return the modules that are exactly a commit, with the names of their repositories."""
        catalog = self._context.runtime.catalog
        return {
            name: next(catalog.suppliers(name)).spec.name
            for name, locked in lock.modules.items()
            # A rerun's modules come from no repository, and so are shipped.
            if locked.commit and not locked.dirty and name in catalog.checkouts
        }

    def _ship_side_files(self, files: Mapping[str, str]) -> tuple[list[Resource], dict[str, str]]:
        links, store = self._side_links, self._connection.store
        for path in files.values():
            links.setdefault(path, nodes.SIDE_FILE.format(len(links)))
        wanted = [archives.side_archive(links[path], Path(path)) for path in set(files.values())]
        statuses = store.put(store.run_folder(self._context.run), wanted)
        resources = [Resource(it.link, status) for it, status in zip(wanted, statuses, strict=True)]
        return resources, {name: f"{links[it]}/{Path(it).name}" for name, it in files.items()}
