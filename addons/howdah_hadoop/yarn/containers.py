"""The size of containers, and how their JVMs are tuned. Those only pass blocks along."""

from __future__ import annotations

import re
from typing import NamedTuple

from howdah.errors import HowdahError
from howdah_hadoop.yarn.settings import Settings

PHASES = ("map", "reduce")

_HEAP_MB = 320
_BESIDE_HEAP_MB = 192
_MOST_SORT_MB = 160
_HEAP_OPTION = re.compile(r"(?<!\S)-Xm([xs])(\d+)([kmgt]?)(?!\S)", re.IGNORECASE)
_COLLECTOR = re.compile(r"-XX:\+Use\w+GC\b")
# Java 8 has no such flag, and accepts it only if it may ignore it.
_OPENS = "-XX:+IgnoreUnrecognizedVMOptions --add-opens=java.base/java.lang=ALL-UNNAMED"
# A quick start, and so little address space that YARN's check of virtual memory passes. These
# JVMs load only Hadoop's own classes, so verifying them would find nothing, and so would the
# full collections that loading them sets off while `MetaspaceSize` is small.
_LIGHT = (
    "-XX:TieredStopAtLevel=1 -XX:-UsePerfData -XX:MetaspaceSize=128m "
    "-XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote "
    "-XX:CompressedClassSpaceSize=64m -XX:ReservedCodeCacheSize=48m"
)
_MOST_TASKS_FOR_A_LIGHT_MASTER = 1000


class Capacity(NamedTuple):
    """What all of a cluster's nodes offer together."""

    megabytes: int
    cores: int


class Containers:
    """The containers of tasks whose Python gets `memory` bytes."""

    def __init__(self, settings: Settings, memory: int) -> None:
        self._settings = settings
        self.python_mb = -(-memory >> 20)
        self.master_mb = settings.number("yarn.app.mapreduce.am.resource.mb", 1536)

    def megabytes(self, phase: str) -> int:
        """The size of a container: its JVM and its Python."""
        key, needed = f"mapreduce.{phase}.memory.mb", self._heap_mb(phase) + _BESIDE_HEAP_MB
        needed += self.python_mb
        return needed if self._settings.is_free(key) else self._settings.number(key, needed)

    def room(self, capacity: Capacity) -> int:
        """The number of tasks that fit in an idle cluster's memory, beside their master."""
        step = max(1, self._settings.number("yarn.scheduler.minimum-allocation-mb", 1024))
        task, master = (
            max(step, -(-size // step) * step)
            for size in (max(map(self.megabytes, PHASES)), self.master_mb)
        )
        return (capacity.megabytes - master) // task

    def check(self, most_mb: int) -> None:
        """Refuse containers that the cluster would never grant."""
        limit = f"the cluster's largest has {most_mb} MB (yarn.scheduler.maximum-allocation-mb)"
        if (size := max(map(self.megabytes, PHASES))) > most_mb:
            raise HowdahError(
                f"A task needs a container of {size} MB, of which {self.python_mb} MB are for "
                f"Python, but {limit}. Lower --memory."
            )
        if self.master_mb > most_mb:
            raise HowdahError(
                f"The application master needs a container of {self.master_mb} MB, but {limit}. "
                "Lower yarn.app.mapreduce.am.resource.mb."
            )

    def properties(self, largest_split: int) -> dict[str, str]:
        """Return the properties that size and tune the tasks' JVMs."""
        # A JVM clears its whole sort buffer at the start, so a small split gets a small one.
        sort_mb = min(_MOST_SORT_MB, self._heap_mb("map") // 2, 16 + (largest_split >> 19))
        properties = {
            "mapreduce.task.io.sort.mb": str(max(1, sort_mb)),
            "mapreduce.task.io.sort.factor": "16",
            "mapreduce.reduce.shuffle.input.buffer.percent": "0.5",
            # Python's memory is not the JVM's, so blocks may stay in the heap while it reduces.
            "mapreduce.reduce.input.buffer.percent": "0.5",
        }
        for phase in PHASES:
            properties[f"mapreduce.{phase}.memory.mb"] = str(self.megabytes(phase))
        return properties

    def java_options(self, tasks: int) -> dict[str, str]:
        """Return the options of all JVMs. The user's and the site's come last, and so win."""
        given, options = self._settings.given, {}
        for phase in PHASES:
            key, heap = f"mapreduce.{phase}.java.opts", self._heap_mb(phase)
            own = given.text(key, given.text("mapred.child.java.opts"))
            if self._settings.is_free(key):  # The site's heap is meant for tasks that are Java.
                own = _HEAP_OPTION.sub("", own)
            light = _light(own + given.text(f"mapreduce.admin.{phase}.child.java.opts"))
            options[key] = f"{_OPENS} {light} -Xmx{heap}m {own}".strip()
        key = "yarn.app.mapreduce.am.command-opts"
        own = given.text(key, f"-Xmx{self.master_mb * 2 // 3}m")
        light = _light(own + given.text("yarn.app.mapreduce.am.admin-command-opts"))
        options[key] = f"{_OPENS} {light * (tasks <= _MOST_TASKS_FOR_A_LIGHT_MASTER)} {own}"
        return options

    def _heap_mb(self, phase: str) -> int:
        key = f"mapreduce.{phase}.java.opts"
        own = "" if self._settings.is_free(key) else self._settings.given.text(key)
        for kind, number, unit in reversed(_HEAP_OPTION.findall(own)):
            if kind == "x":
                return int(number) << 10 * " kmgt".index(unit.lower() or " ") >> 20
        return _HEAP_MB


def _light(others: str) -> str:
    # A JVM that is given two collectors does not start.
    return _LIGHT if _COLLECTOR.search(others) else f"{_LIGHT} -XX:+UseSerialGC"
