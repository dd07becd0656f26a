"""Follows a stage's tasks: their progress, their logs, and the first failure."""

from __future__ import annotations

import logging
import pickle
import time
from collections.abc import Iterable
from contextlib import suppress

from howdah_mapreduce.engines.attempts import Tally
from howdah_mapreduce.engines.engine import Assignment
from howdah_spark.node import messages
from howdah_spark.node.messages import News

_log = logging.getLogger("howdah")


class Watch:
    """Spark says nothing of a Python task until it ends, so running ones leave status files."""

    def __init__(self, assignment: Assignment, pause: float) -> None:
        context, self._stage, splits, self._report = assignment
        self._logs = context.logs
        self._journal = context.journal
        self._maps = len(splits)
        self._pause = pause
        self._tally = Tally.of_maps(splits)
        self._next_look = time.monotonic() + pause

    def update(self, arrived: Iterable[News]) -> None:
        """Report how far the stage is, or raise a task's failure."""
        for news in arrived:
            self._hear(news)
        if time.monotonic() > self._next_look:
            # A file may be half written. It is only for display, and the next look will do.
            with suppress(OSError, EOFError, pickle.UnpicklingError):
                self._read_statuses()
            self._next_look = time.monotonic() + self._pause
        self._report(self._tally.progress())

    def _hear(self, news: News) -> None:
        for name, content in news.logs.items():
            if content:
                (self._logs / f"{name}.log").write_bytes(content)
        for name in list(news.logs)[: None if news.failure else -1]:
            self._journal.failed(name)
        for warning in news.warnings:
            _log.warning(warning)
        if news.failure:
            raise news.failure
        stage, tally = self._stage, self._tally
        if news.phase == tally.phase:
            tally.running.pop(news.number, None)
            tally.finish(news.number, news.counters)
        if tally.phase == "map" and stage.reducers and len(tally.finished) == self._maps:
            self._tally = tally.of_reducers(stage)

    def _read_statuses(self) -> None:
        folder = messages.statuses(self._stage)
        system = self._stage.files[folder]
        for entry in system.children(folder):
            phase, _, number = entry.path.rpartition("/")[2].partition("-")
            if phase == self._tally.phase and int(number) not in self._tally.finished:
                with system.open(entry.path) as file:
                    self._tally.running[int(number)] = pickle.load(file)
            else:
                system.remove(entry.path)
