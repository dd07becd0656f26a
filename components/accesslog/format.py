import re
from datetime import datetime
from typing import NamedTuple

from howdah_mapreduce import BadRecord
from howdah_mapreduce.errors import NO_RECORD
from howdah_mapreduce.formats import LineInput

LINE = re.compile(r'(\S+) \S+ [^\[]+ \[([^\]]+)\] "((?:[^"\\]|\\.)*)" (\d{3}) (\d{1,19}|-)(?: |$)')


class Request(NamedTuple):
    host: str
    time: datetime
    method: str | None  # None, like the path, if the client sent no proper request.
    path: str | None
    status: int
    size: int


class AccessLog(LineInput):
    def parse(self, line):
        if not line.strip():
            return NO_RECORD
        if not (match := LINE.match(line)):
            raise BadRecord("The line is not in the common or the combined log format.")
        host, time, request, status, size = match.groups()
        try:
            time = datetime.strptime(time, "%d/%b/%Y:%H:%M:%S %z")
        except ValueError:
            raise BadRecord(f"{time!r} is no time such as 31/Dec/2024:23:59:59 +0000.") from None
        words = request.split()
        method, path = words[:2] if len(words) > 1 else (None, None)
        return Request(host, time, method, path, int(status), 0 if size == "-" else int(size))
