"""`$HADOOP_CONF_DIR` as a repository, whose one component is `env/hadoop`."""

import json
import os
import zlib
from collections.abc import Mapping

from howdah.folders import cache_dir
from howdah.repository import Checkout, RepositorySpec

COMPONENT = "env/hadoop"


def repositories() -> list[RepositorySpec]:
    """Offer the folder if the variable is set. Any other module named `env` outranks it."""
    if not (folder := os.environ.get("HADOOP_CONF_DIR")):
        return []
    url = os.path.abspath(folder)
    return [RepositorySpec("HADOOP_CONF_DIR", url, priority=-(2.0**64), kind="hadoop-conf-dir")]


class EnvironmentSnapshot:
    """Declares the folder in `spec.url`. Its files stay there, as they may hold secrets."""

    location = "$HADOOP_CONF_DIR"

    def __init__(self, spec: RepositorySpec, offline: bool) -> None:
        self._manifest = (
            "[components.hadoop]\n"
            'type = "hadoop.configuration"\n'
            'description = "The cluster in $HADOOP_CONF_DIR."\n'
            f"conf_dir = {json.dumps(spec.url, ensure_ascii=False)}\n"
        ).encode(errors="surrogateescape")

    def manifests(self) -> Mapping[str, bytes]:
        return {"env": self._manifest}

    def tree(self, module: str) -> str:
        return f"{zlib.crc32(self._manifest):08x}"

    def checkout(self, module: str) -> Checkout:
        return Checkout(cache_dir("empty"), self.tree(module), None, False)
