"""The peers' side of modules/shapes: from a line to a pair, and from a key's result to a line."""

import csv
import io
import json

_COLUMNS = ("user", "ts", "url", "bytes", "agent")
_to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def _place_and_size(line):
    _, _, country, status, url, size = line.split("\t")
    return (country, int(status), url), int(size)


def _request_and_size(line):
    request, _, _, _, _, size = line.split("\t")
    return request, int(size)


def _user_and_size(line):
    _, user, _, _, _, size = line.split("\t")
    return int(user), int(size)


def _author_and_body(line):
    return tuple(line.rstrip("\n").split("\t"))


def _csv_to_jsonl(lines):
    rows = (row for row in csv.reader(lines) if row[0] != "user")
    return (_to_json(dict(zip(_COLUMNS, row, strict=True))) for row in rows)


def _jsonl_to_csv(lines):
    # `writerow` returns what `write` returns, which is here the row's text.
    class Echo(io.TextIOBase):
        write = staticmethod(str)

    events = map(json.loads, lines)
    rows = ((event["user"], event["ts"], event["url"], event["bytes"]) for event in events)
    return map(csv.writer(Echo(), lineterminator="").writerow, rows)


TOTALS = {
    "tuples": (_place_and_size, lambda key, total: f"{key[0]}\t{key[1]}\t{key[2]}\t{total}"),
    "unique": (_request_and_size, lambda key, total: f"{key}\t{total}"),
}
GROUPS = {
    "medians": (_user_and_size, lambda key, sizes: f"{key}\t{sorted(sizes)[len(sizes) // 2]}"),
    "longest": (_author_and_body, lambda key, bodies: f"{key}\t{max(map(len, bodies))}"),
}
CONVERSIONS = {"to_jsonl": _csv_to_jsonl, "to_csv": _jsonl_to_csv}
