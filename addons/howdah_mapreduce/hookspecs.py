"""The hooks of the MapReduce layer. Each returns `{name: "package.module:attribute"}`."""

# mypy: disable-error-code="empty-body"
from collections.abc import Mapping

from howdah.hookspecs import hookspec


@hookspec
def howdah_engines() -> Mapping[str, str]:
    """Offer subclasses of `howdah_mapreduce.engines.engine.Engine`."""


@hookspec
def howdah_file_systems() -> Mapping[str, str]:
    """Offer, by URL scheme, functions that return a `storage.filesystem.FileSystem`."""


@hookspec
def howdah_input_formats() -> Mapping[str, str]:
    """Offer subclasses of `howdah_mapreduce.formats.InputFormat`."""


@hookspec
def howdah_output_formats() -> Mapping[str, str]:
    """Offer subclasses of `howdah_mapreduce.formats.OutputFormat`."""


@hookspec
def howdah_table_stores() -> Mapping[str, str]:
    """Offer, by scheme, functions that return a `howdah_mapreduce.storage.tables.Table`."""
