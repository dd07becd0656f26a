"""Input and output formats. Add-ons offer their own by subclassing these classes."""

from howdah_mapreduce.formats.base import Batch, InputFormat, OutputFormat, Piece
from howdah_mapreduce.formats.lines import LineInput

__all__ = ["Batch", "InputFormat", "LineInput", "OutputFormat", "Piece"]
