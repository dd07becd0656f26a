"""MapReduce over HBase tables: the API for writing such jobs."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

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
_LAZY = {
    **dict.fromkeys(__all__, "encodings"),
    **dict.fromkeys(["Column", "RowKey"], "filters"),
    **dict.fromkeys(["Delete", "Put", "Row"], "rows"),
    "HBaseMapReduceJob": "job",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)
