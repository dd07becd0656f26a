"""The reduce task: groups its buckets one by one, calls the job, and writes a part file."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby, repeat
from operator import itemgetter
from typing import Any

from howdah_mapreduce.formats import OutputFormat
from howdah_mapreduce.task.base import Task, yielding
from howdah_mapreduce.task.failure import excerpt
from howdah_mapreduce.task.folding import fold_values, unfoldable
from howdah_mapreduce.task.group import Grouper
from howdah_mapreduce.task.order import ValueOrder
from howdah_mapreduce.task.outputs import write_settled
from howdah_mapreduce.task.top import Top
from howdah_mapreduce.task.values import decode
from howdah_mapreduce.work import TaskResult


class ReduceTask(Task):
    """Reduces the buckets of one reducer."""

    phase = "reduce"

    _grouper: Grouper | None = None

    def run(self, blocks: Iterable[tuple[int, bytes]]) -> TaskResult:
        """Do the task, on `(bucket, block)` in ascending order of bucket."""
        return self._attempt(lambda: self._reduce(blocks))

    def _reduce(self, blocks: Iterable[tuple[int, bytes]]) -> None:
        job, writer = self.job, self._main_output()
        order = None
        if self.shape.sorts_values:
            order = ValueOrder(getattr(job, "sort_by", None), job.sort_values == "descending")
        self._grouper = Grouper(self.budget, self.site.scratch, job.descending, order)
        job.setup_reduce()
        for bucket, its_blocks in groupby(blocks, itemgetter(0)):
            self.done = bucket % self.stage.buckets
            self._reduce_bucket(map(self._counted, its_blocks), self._grouper, writer)
        self.records_written += writer.write(iter(yielding(job.finish_reduce)()))

    def _counted(self, block: tuple[int, bytes]) -> bytes:
        self.bytes_read += len(block[1])
        return block[1]

    def _reduce_bucket(
        self, blocks: Iterator[bytes], grouper: Grouper, writer: OutputFormat
    ) -> None:
        job = self.job
        if job.top is not None:
            top = Top(job.top, job.descending, lambda pairs: self._write(writer, pairs))
            for frame, _ in chain.from_iterable(map(decode, blocks)):
                top.collect(zip(frame[1::2], frame[2::2], strict=True))
            top.close()
        elif reduce := getattr(job, "reduce", None):
            for keys, groups in grouper.groups(blocks):
                records = chain.from_iterable(map(yielding(reduce), self._visit(keys), groups))
                self.records_written += writer.write(records)
                self._visit([])
        elif job.fold:
            for keys, groups in (grouper.sums if job.fold is sum else grouper.groups)(blocks):
                self._write(writer, self._fold(job.fold, keys, groups))
        elif self.shape.sorts_values:
            for keys, groups in grouper.groups(blocks):
                pairs = map(zip, map(repeat, self._visit(keys)), groups)
                self.records_written += writer.write(chain.from_iterable(pairs))
                self._visit([])
        else:
            for sorted_pairs in grouper.pairs(blocks):
                self._write(writer, sorted_pairs)

    def _fold(
        self, fold: Callable[[Any], Any], keys: list[Any], groups: Iterable[Any]
    ) -> list[Any]:
        # Most keys come with a value or two, so a call of ours for each would be most of the work.
        folded = map(sum, groups) if fold is sum else map(fold_values, repeat(fold), keys, groups)
        try:
            totals = list(zip(self._visit(keys), folded, strict=True))
        except TypeError as error:
            raise unfoldable(fold, keys[self._current() or 0], error) from None
        self._visit([])
        return totals

    def _write(self, writer: OutputFormat, records: list[Any]) -> None:
        self.records_written += write_settled(writer, records)

    def _pulse(self) -> object:
        return super()._pulse(), self._grouper and self._grouper.pulse

    def _facts(self, error: BaseException) -> dict[str, str]:
        index = self._current()
        facts = {} if index is None else {"key": excerpt(self._items[index])}
        return {**facts, **super()._facts(error)}
