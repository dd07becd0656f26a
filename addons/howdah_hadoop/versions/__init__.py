"""The version map: which jars, Java and settings go with each line of Hadoop releases."""

from howdah_hadoop.versions.client import streaming_jar
from howdah_hadoop.versions.line import DEFAULT_LINE, Line, built_in_lines, line_name
from howdah_hadoop.versions.map import find_line, match_line

__all__ = [
    "DEFAULT_LINE",
    "Line",
    "built_in_lines",
    "find_line",
    "line_name",
    "match_line",
    "streaming_jar",
]
