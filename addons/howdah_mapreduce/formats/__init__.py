"""Input and output formats. Add-ons offer their own by subclassing these classes."""

from howdah_mapreduce.formats.base import Batch, InputFormat, OutputFormat, Piece

__all__ = ["Batch", "InputFormat", "OutputFormat", "Piece"]
