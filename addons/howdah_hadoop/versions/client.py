"""The Streaming jar for a line: an installed Hadoop's own if it fits, and else a fetched one."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from howdah_hadoop.versions.jars import fetch_jars
from howdah_hadoop.versions.line import Line, line_name

# Where Apache's tarball and vendors' packages keep the jar, from the installation's root.
_PLACES = ("share/hadoop/tools/lib", "../hadoop-mapreduce", "lib/hadoop-mapreduce")
# A vendor's suffix may follow the version, but no classifier such as -sources or -tests.
_JAR = re.compile(r"hadoop-streaming-(\d+\.\d+.*)(?<!-sources)(?<!-tests)(?<!-javadoc)\.jar")


def streaming_jar(line: Line, *, offline: bool = False) -> Path:
    """Return the local path of the job jar for a cluster of this line."""
    for jar in _installed_jars():
        if (match := _JAR.fullmatch(jar.name)) and line_name(match[1]) == line.name:
            return jar
    return fetch_jars(line.client, offline=offline)[0]


def _installed_jars() -> Iterator[Path]:
    roots = [Path(home).absolute() for home in [os.environ.get("HADOOP_HOME")] if home]
    if program := shutil.which("hadoop"):
        roots.append(Path(program).resolve().parent.parent)
    for root in roots:
        for place in _PLACES:
            yield from filter(Path.is_file, sorted((root / place).glob("hadoop-streaming-*.jar")))
