"""Word count for Hadoop Streaming. The argument is `map` or `reduce`."""

import sys
from collections import Counter
from itertools import chain, groupby
from operator import itemgetter


def mapper(lines):
    return Counter(chain.from_iterable(map(bytes.split, lines))).items()


def reducer(lines):
    for word, rows in groupby(map(bytes.split, lines), itemgetter(0)):
        yield word, sum(int(count) for _, count in rows)


if __name__ == "__main__":
    task = mapper if sys.argv[1] == "map" else reducer
    sys.stdout.buffer.writelines(b"%b\t%d\n" % pair for pair in task(sys.stdin.buffer))
