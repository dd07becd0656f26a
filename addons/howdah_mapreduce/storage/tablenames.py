"""Tells the tables from the paths among a run's inputs and outputs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from howdah.errors import HowdahError
from howdah_mapreduce import hookspecs

if TYPE_CHECKING:
    from howdah.runtime import Runtime
    from howdah_mapreduce.storage.tables import Table


class TableNames:
    """Knows the installed table stores."""

    def __init__(self, runtime: Runtime, cluster: Any) -> None:
        self._runtime = runtime
        self._cluster = cluster
        self.schemes = runtime.plugins.offers(hookspecs.howdah_table_stores).keys()

    def find(self, argument: str) -> Table | None:
        """Return the table that `SCHEME:TABLE` names, or None for a path."""
        scheme, has_scheme, name = argument.partition(":")
        if not has_scheme or scheme not in self.schemes:
            return None
        store = self._runtime.plugins.load(hookspecs.howdah_table_stores, "table store", scheme)
        table: Table = store(name, self._runtime, self._cluster)
        return table

    def inputs(self, arguments: Mapping[str, list[str]]) -> dict[str, list[Table | str]]:
        """Return each input's tables and paths. A table that is named twice is listed once."""
        return {
            name: list({str(it): it for it in (self.find(a) or a for a in found)}.values())
            for name, found in arguments.items()
        }

    def outputs(self, arguments: Iterable[str]) -> tuple[str | None, dict[str, Table]]:
        """Return the output folder, if any, and the tables by output. The main output is ""."""
        folder = None
        tables: dict[str, Table] = {}
        for argument in arguments:
            name, _, rest = argument.partition("=")
            if not (name.isidentifier() and (table := self.find(rest))):
                name, table = "", self.find(argument)
            earlier = tables.get(name) if table else folder
            if earlier is not None:
                raise HowdahError(f"{earlier} and {argument} are the same output. Name one.")
            if table:
                tables[name] = table
            else:
                folder = argument
        return folder, tables
