"""Jobs for steps, joins, named outputs, ordering, broadcasts, parameters and formats."""

from datetime import date
from enum import Enum
from pathlib import Path

from howdah_mapreduce import (
    BadRecord,
    Counter,
    CountJob,
    JoinJob,
    MapReduceJob,
    Output,
    Step,
    broadcast,
    named_input,
)


class Orders(JoinJob):
    how: str = "outer"
    left_default = "nothing"
    right_default = "nobody"

    @named_input("csv")
    def orders(self, row):
        yield int(row["customer"]), row["item"]

    @named_input("jsonl")
    def customers(self, customer):
        yield customer["id"], customer["name"]


class ByCustomer(MapReduceJob):
    by_name = Output("jsonl", compression="gzip")
    notes = Output()
    sort_values = "descending"

    def map(self, match):
        customer, item, name = match
        self.by_name.write({"item": item}, folder=name)
        yield (customer, name), item

    def partition(self, key, reducers):
        return key[0] % reducers

    def sort_by(self, item):
        return len(item), item

    def reduce(self, key, items):
        self.notes.write(key)
        yield *key, len(items), " ".join(items[:3])


class Joins(MapReduceJob):
    steps = [Orders, ByCustomer]


class Words(CountJob):
    min_length: int = 1
    stop_list: Path = Path(__file__).with_name("stop.txt")
    words = Counter()

    @broadcast
    def stop_words(self):
        return set(self.stop_list.read_text().split())

    def keys(self, line):
        for word in line.split():
            if len(word) >= self.min_length and word not in self.stop_words:
                self.words.add()
                yield word


class Top(MapReduceJob):
    top: int = 1
    descending = True

    def map(self, pair):
        yield pair[1], pair[0]


class Mood(Enum):
    CALM = 1
    LOUD = 2


class Mark(MapReduceJob):
    day: date
    mood: Mood = Mood.CALM
    sizes: list[int] = []
    note: str | None = None
    ordered = True
    descending = True

    @broadcast(step=Top)
    def best(self, records):
        return {word for _, word in records}

    def map(self, line):
        for word in self.best & set(line.split()):
            facts = self.day.year, self.mood.name, self.sizes, self.note, self.totals["words"]
            yield word, f"{line} {facts}"


class Report(MapReduceJob):
    steps = ["contract/words", Step(Top, {"top": 2}), Step(Mark, reread=True)]


class Formats(MapReduceJob):
    output_format = "csv"
    output_options = {"columns": ["format", "value"]}
    table = Output("parquet")
    packed = Output("bytes", compression="zstd")

    @named_input("csv")
    def csv(self, row):
        yield "csv", row["text"]

    @named_input("tsv")
    def tsv(self, row):
        yield "tsv", row["text"]

    @named_input("jsonl")
    def jsonl(self, record):
        yield "jsonl", "half done"
        if not record["text"]:
            raise BadRecord("It has no text.")

    @named_input("parquet", columns=["text"])
    def parquet(self, row):
        self.table.write(row)
        yield "parquet", row["text"]

    @named_input("mbox")
    def mbox(self, message):
        yield "mbox", str(message["subject"])

    @named_input("file")
    def file(self, content):
        yield "file", len(content)

    @named_input("bytes")
    def bytes(self, line):
        self.packed.write(line)
