"""MapReduce over HBase tables: the API for writing such jobs."""

from typing import TYPE_CHECKING

from howdah.lazy import lazy_exports

if TYPE_CHECKING:
    from howdah_hbase.encodings import BigDecimal, Boolean, Double, Float, Int, Long, Short
    from howdah_hbase.filters import Column, RowKey
    from howdah_hbase.job import HBaseMapReduceJob
    from howdah_hbase.rows import Delete, Put, Row

__all__ = [
    "BigDecimal",
    "Boolean",
    "Column",
    "Delete",
    "Double",
    "Float",
    "HBaseMapReduceJob",
    "Int",
    "Long",
    "Put",
    "Row",
    "RowKey",
    "Short",
]

# Every command imports this package for its plugin, and must not pay for the rest.
__getattr__ = lazy_exports(
    __name__,
    {
        "encodings": ["BigDecimal", "Boolean", "Double", "Float", "Int", "Long", "Short"],
        "filters": ["Column", "RowKey"],
        "job": ["HBaseMapReduceJob"],
        "rows": ["Delete", "Put", "Row"],
    },
)
