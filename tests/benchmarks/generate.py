"""Seeded input. Usage: python -m tests.benchmarks.generate KIND MEGABYTES SEED OUT

MEGABYTES is decimal and may be fractional. Output is UTF-8 and stops at the last whole line that
fits, so a smaller file is a prefix of a larger one with the same seed. The kinds made from another
(csv, parquet, gzip, files) hold what that one holds at the given size.
"""

import gzip
import itertools
import json
import random
import sys
from functools import partial
from pathlib import Path

VOCABULARY = 200_000
USERS = 500_000
SYLLABLES = [c + v for c in "bdfghjklmnprstvz" for v in "aeiou"]
NON_ASCII = ["é", "ü", "ñ", "ø", "ж", "λ", "語", "한", "😀"]


def text(rng):
    """Zipf (s=1) words, 4-20 a line; 2% of the vocabulary is non-ASCII; 3% blank lines."""
    words = {}
    while len(words) < VOCABULARY:
        rank = len(words)  # frequent words are shorter, as in real text
        low, high = (1, 2) if rank < 100 else (2, 3) if rank < 5000 else (3, 5)
        word = "".join(rng.choices(SYLLABLES, k=rng.randint(low, high)))
        if rank >= 100 and rng.random() < 0.02:
            word += rng.choice(NON_ASCII)
        words[word] = None
    words = list(words)
    weights = list(itertools.accumulate(1 / r for r in range(1, VOCABULARY + 1)))
    while True:
        lengths = [0 if rng.random() < 0.03 else rng.randint(4, 20) for _ in range(5000)]
        drawn = iter(rng.choices(words, cum_weights=weights, k=sum(lengths)))
        yield "".join(" ".join(itertools.islice(drawn, n)) + "\n" for n in lengths).encode()


def events(rng):
    """JSON Lines, not in time order; each user is active within one four-hour window."""
    urls = [
        "/" + "/".join("".join(rng.choices(SYLLABLES, k=4)) for _ in range(4))
        for _ in range(20_000)
    ]
    rand = rng.random
    while True:
        lines = []
        for url in rng.choices(urls, k=5000):
            user = int(USERS * rand() ** 2)  # mild skew towards low ids
            ts = 1_700_000_000 + user * 7919 % 86_400 + int(rand() * 14_400)
            size = int(rand() * 100_000)
            lines.append(f'{{"user":"u{user:06d}","ts":{ts},"url":"{url}","bytes":{size}}}\n')
        yield "".join(lines).encode()


def records(rng):
    """100-byte lines: 10-character key, space, row number, space, payload."""
    alphabet = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz+-"
    table = alphabet * 4
    for first in itertools.count(0, 5000):
        noise = rng.randbytes(5000 * 87).translate(table)
        yield b"".join(
            b"%b %010d %b\n" % (noise[at : at + 10], row, noise[at + 10 : at + 87])
            for row, at in enumerate(range(0, len(noise), 87), first)
        )


def hot_events(rng):
    """Events, of which every second one belongs to one user."""
    return _with_hot_key(events(rng), b'{"user":"u999999')


def hot_records(rng):
    """Records, of which every second one has the same key."""
    return _with_hot_key(records(rng), b"MMMMMMMMMM")


def _with_hot_key(blocks, start):
    for block in blocks:
        lines = block.splitlines(keepends=True)
        lines[::2] = [start + line[len(start) :] for line in lines[::2]]
        yield b"".join(lines)


def users(rng):
    """JSON Lines of 40 bytes, one for each user id from 0 up."""
    for user in itertools.count():
        city = "".join(rng.choices(SYLLABLES, k=5))
        yield f'{{"user":"u{user:06d}", "city":"{city}"}}\n'.encode()


def _limited(blocks, size):
    for block in blocks:
        if len(block) >= size:
            yield block[: block.rfind(b"\n", 0, size) + 1]
            return
        yield block
        size -= len(block)


def _lines(kind, rng, size):
    return b"".join(_limited(kind(rng), size)).splitlines(keepends=True)


def write_lines(kind, rng, size, path):
    with path.open("wb") as file:
        file.writelines(_limited(kind(rng), size))


def write_csv(rng, size, path):
    """Events under a header, with a quoted field that holds a comma."""
    with path.open("w") as file:
        file.write("user,ts,url,bytes,agent\n")
        for event in map(json.loads, _lines(events, rng, size)):
            file.write('{user},{ts},{url},{bytes},"Browser/5.0 (X11, Linux)"\n'.format(**event))


def write_parquet(rng, size, path):
    """Events, in row groups of 100,000."""
    import pyarrow
    import pyarrow.parquet

    table = pyarrow.Table.from_pylist(list(map(json.loads, _lines(events, rng, size))))
    pyarrow.parquet.write_table(table, path, row_group_size=100_000)


def write_folder(count, suffix, encode, rng, size, path):
    """Text, dealt out to `count` files."""
    lines = _lines(text, rng, size)
    path.mkdir()
    for number in range(count):
        (path / f"{number:05d}{suffix}").write_bytes(encode(b"".join(lines[number::count])))


KINDS = {
    **{
        kind.__name__: partial(write_lines, kind)
        for kind in (text, events, records, hot_events, hot_records, users)
    },
    "csv": write_csv,
    "parquet": write_parquet,
    "gzip": partial(write_folder, 8, ".txt.gz", partial(gzip.compress, compresslevel=6, mtime=0)),
    "files": partial(write_folder, 10_000, ".txt", bytes),
}

if __name__ == "__main__":
    kind, megabytes, seed, path = sys.argv[1:]
    KINDS[kind](random.Random(int(seed)), round(float(megabytes) * 1e6), Path(path))
