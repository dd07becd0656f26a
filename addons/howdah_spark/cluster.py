"""The component type `spark.configuration`: a master, and the properties for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from howdah.component import Component, ComponentType
from howdah.errors import HowdahError
from howdah_mapreduce.sensitive import SECRET_NAME, SECRET_VALUE
from howdah_mapreduce.storage.files import root_of

if TYPE_CHECKING:
    from howdah.runtime import Runtime

_HIDDEN = "(hidden)"


class Settings(msgspec.Struct, frozen=True):
    """The keys of a `spark.configuration` in module.toml."""

    master: Annotated[str, msgspec.Meta(min_length=1)]
    conf: dict[str, Any] = {}
    staging: str | None = None


@dataclass(frozen=True)
class SparkCluster:
    """What `--on` names. Nothing here needs PySpark."""

    engine = "spark"

    id: str
    master: str
    conf: Mapping[str, str] = field(repr=False)
    staging: str | None = None

    @property
    def secrets(self) -> dict[str, str]:
        """The properties that look like passwords, keys or tokens."""
        return {key: value for key, value in self.conf.items() if _is_secret(key, value)}

    def with_conf(self, conf: Mapping[str, Any], where: str) -> SparkCluster:
        """Return this cluster with more properties, which outrank its own."""
        return replace(self, conf={**self.conf, **dict(_properties(conf, where))})

    def redact(self, text: str) -> str:
        """Take the secrets out of something that Spark said."""
        for secret in sorted(filter(None, self.secrets.values()), key=len, reverse=True):
            text = text.replace(secret, _HIDDEN)
        return text


class SparkConfiguration(ComponentType):
    """Builds a `SparkCluster`."""

    def build(self, component: Component, runtime: Runtime) -> SparkCluster:
        settings, where = component.settings(Settings), component.where
        staging = settings.staging
        if staging is not None and not (root_of(staging) or staging.startswith("/")):
            raise HowdahError(
                f"{where}: `staging` must be a URL such as hdfs:///tmp, or the absolute path of "
                "a folder that every machine mounts."
            )
        if SECRET_VALUE.search(settings.master):
            raise HowdahError(f"{where}: `master` holds a credential. Move that to `conf`.")
        cluster = SparkCluster(component.id, settings.master, {}, staging)
        return cluster.with_conf(settings.conf, f"`conf` in {where}")

    def describe(self, component: Component, runtime: Runtime) -> dict[str, object]:
        cluster = self.build(component, runtime)
        conf = {**cluster.conf, **dict.fromkeys(cluster.secrets, _HIDDEN)}
        return {"master": cluster.master, "staging": cluster.staging, "conf": conf}


def _properties(table: Mapping[str, Any], where: str, above: str = "") -> Iterator[tuple[str, str]]:
    for name, value in table.items():
        key = above + name
        if isinstance(value, Mapping):  # What TOML makes of a dotted key without quotes.
            yield from _properties(value, where, f"{key}.")
        elif not key.startswith("spark."):
            raise HowdahError(
                f"{where}: Spark would ignore {key}. Its properties start with `spark.`, and "
                f"Hadoop's are written spark.hadoop.{key}."
            )
        elif key == "spark.master":
            raise HowdahError(f"{where}: leave out spark.master, and set the component's `master`.")
        elif isinstance(value, str | int | float):
            yield key, str(value).lower() if isinstance(value, bool) else str(value)
        else:
            raise HowdahError(f"{where}: {key} must be a string, a number, true or false.")


def _is_secret(key: str, value: str) -> bool:
    return bool(SECRET_NAME.search(key) or SECRET_VALUE.search(value))
