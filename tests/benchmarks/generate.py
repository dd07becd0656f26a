"""Seeded input. Usage: python -m tests.benchmarks.generate KIND MEGABYTES SEED OUT

MEGABYTES is decimal and may be fractional. Output is UTF-8 and stops at the last whole line that
fits, or cuts the first line short if none does. The kinds made from another (csv, parquet, gzip,
files) hold what that one holds at the given size.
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


def log(rng):
    """Tab-separated requests: id, user number, country, status, URL, bytes. 2% of ids repeat."""
    countries = SYLLABLES[:40]
    urls = ["/" + "".join(rng.choices(SYLLABLES, k=8)) for _ in range(2_000)]
    rand = rng.random
    while True:
        lines, request = [], 0
        for url in rng.choices(urls, k=5000):
            request = request if lines and rand() < 0.02 else rng.getrandbits(64)
            user, country = 100_000 + int(200_000 * rand()), countries[int(40 * rand() ** 2)]
            status, size = 200 if rand() < 0.9 else 404, int(rand() * 100_000)
            lines.append(f"{request:016x}\t{user}\t{country}\t{status}\t{url}\t{size}\n")
        yield "".join(lines).encode()


def hot_log(rng):
    """Requests, of which every second one belongs to one user."""
    return _with_hot_key(log(rng), b"0000000000000000\t999999")


def documents(rng):
    """An author, a tab, and 10 to 50 KB of text."""
    for block in text(rng):
        body, at = block.decode().replace("\n", " "), 0
        while at < len(body):
            author, size = rng.randrange(500), rng.randint(10_000, 50_000)
            yield f"author{author}\t{body[at : at + size]}\n".encode()
            at += size


def long_lines(rng):
    """Text in lines of about 2 MB."""
    blocks = text(rng)
    while True:
        yield b"".join(itertools.islice(blocks, 5)).replace(b"\n", b" ") + b"\n"


def non_ascii(rng):
    """Text in Cyrillic consonants and Japanese vowels."""
    letters = str.maketrans("bdfghjklmnprstvzaeiou", "бдфгхжклмнпрствзあえいおう")
    return (block.decode().translate(letters).encode() for block in text(rng))


def mail(rng):
    """A mailbox of plain messages of about 5 KB."""
    for block in text(rng):
        lines = block.splitlines(keepends=True)
        for at in range(0, len(lines), 60):
            sender = b"writer%d@example.com" % rng.randrange(2_000)
            yield (
                b"From %b Mon Jan  5 10:00:00 2026\nFrom: %b\nTo: list@example.com\n"
                b"Date: Mon, 5 Jan 2026 10:00:00 +0000\nSubject: Re: %b"
                b"Content-Type: text/plain; charset=utf-8\n\n%b\n"
            ) % (sender, sender, lines[at], b"".join(lines[at : at + 60]))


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
    for number, block in enumerate(blocks):
        if len(block) >= size:
            whole = block[: block.rfind(b"\n", 0, size) + 1]
            yield whole if whole or number else block[: block.rfind(b" ", 0, size)] + b"\n"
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


_LINES = (text, long_lines, non_ascii, documents, mail, users)
_KEYED_LINES = (events, hot_events, records, hot_records, log, hot_log)
KINDS = {
    **{kind.__name__: partial(write_lines, kind) for kind in (*_LINES, *_KEYED_LINES)},
    "csv": write_csv,
    "parquet": write_parquet,
    "gzip": partial(write_folder, 8, ".txt.gz", partial(gzip.compress, compresslevel=6, mtime=0)),
    "files": partial(write_folder, 10_000, ".txt", bytes),
}

if __name__ == "__main__":
    kind, megabytes, seed, path = sys.argv[1:]
    KINDS[kind](random.Random(int(seed)), round(float(megabytes) * 1e6), Path(path))
