"""The RDDs of a run. Their records are opaque bytes, and their only function is the launcher."""

from __future__ import annotations

import pickle
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from pyspark import RDD, SparkContext, cloudpickle
from pyspark.accumulators import AddingAccumulatorParam
from pyspark.serializers import NoOpSerializer

from howdah_mapreduce.engines import nodes
from howdah_spark import launcher
from howdah_spark.node.messages import News, Orders

cloudpickle.register_pickle_by_value(launcher)  # type: ignore[no-untyped-call]


class Graph:
    """Builds RDDs whose tasks start from the same archives, which are given as names by link."""

    def __init__(self, spark: SparkContext, archives: Mapping[str, str]) -> None:
        self._spark = spark
        self._archives = archives
        self._news: Any = spark.accumulator([], AddingAccumulatorParam([]))

    def source(self, inputs: Sequence[object]) -> RDD[bytes]:
        """Return a partition for each input."""
        return self._spark.parallelize([pickle.dumps(it, 5) for it in inputs], len(inputs))

    def tasks(self, records: RDD[bytes], orders: Orders | None) -> RDD[bytes]:
        """Run a task on each partition."""
        path = [link for link in (nodes.RUNTIME, nodes.LIBRARIES) if link in self._archives]
        packed = pickle.dumps(orders, 5) if orders else b""
        launch = partial(launcher.launch, self._archives, path, packed, self._news)
        return records.mapPartitionsWithIndex(launch)

    def shuffle(self, maps: RDD[bytes], reducers: int) -> RDD[bytes]:
        """Move records, which come in turn with their reducers' numbers.

        This is the JVM's half of `RDD.partitionBy`. Python's half would pickle blocks again, and
        hold up to a thousand of them in memory.
        """
        jvm: Any = self._spark._jvm
        maps._bypass_serializer = True  # type: ignore[attr-defined]
        pairs = jvm.PairwiseRDD(maps._jrdd.rdd()).asJavaPairRDD()
        moved = jvm.PythonRDD.valueOfPair(pairs.partitionBy(jvm.PythonPartitioner(reducers, 0)))
        return RDD(moved, self._spark, NoOpSerializer())

    def news(self) -> Iterator[News]:
        """Yield what tasks have said since the last call."""
        arrived = self._news.value
        while arrived:
            yield pickle.loads(arrived.pop(0))
