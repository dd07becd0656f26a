"""Sessions for Hadoop Streaming. The argument is `map` or `reduce`."""

import json
import sys
from itertools import groupby
from operator import itemgetter


def mapper(lines):
    for event in map(json.loads, lines):
        yield f"{event['user']}\t{event['ts']}\t{event['bytes']}\n"


def reducer(lines):
    for user, rows in groupby(map(str.split, lines), itemgetter(0)):
        sessions = total = 0
        last = None
        for time, size in sorted((int(time), int(size)) for _, time, size in rows):
            if last is None or time - last > 1800:
                sessions += 1
            last = time
            total += size
        yield f"{user}\t{sessions}\t{total}\n"


if __name__ == "__main__":
    task = mapper if sys.argv[1] == "map" else reducer
    sys.stdout.writelines(task(sys.stdin))
