from howdah_hbase import Column, Delete, HBaseMapReduceJob, Put
from howdah_mapreduce import BadRecord, JoinJob, MapReduceJob, Output, TransientError, named_input


class Copy(HBaseMapReduceJob):
    row_prefix: str = ""


class Retried(HBaseMapReduceJob):
    """Each first attempt fails after it has sent a batch."""

    def map(self, row):
        yield from (Put(row.key + b"%d" % n, {"a:n": b""}) for n in range(200))

    def finish_map(self):
        if self.task.attempt == 1:
            raise TransientError


class Join(JoinJob):
    output_format = "hbase"
    how = "left"
    unmatched = Output("hbase", families=["b"])
    report = Output()

    @named_input("hbase", columns=["a"], row_filter=Column("a:name") != "")
    def people(self, row):
        yield row.key.decode(), row.cells["a:name"]

    @named_input("csv")
    def cities(self, record):
        yield record["id"], record["city"]

    def join(self, id, name, city):
        self.report.write(id)
        if city:
            yield Put(id, {"a:name": name, "b:city": city})
        else:
            self.unmatched.write(Put(id, {"b:name": name}))


class Sorted(HBaseMapReduceJob):
    ordered = True
    descending = True
    keys_only = True
    output_format = "text"
    visits = Output("hbase")

    def map(self, row):
        if self.task.attempt == 0:
            self.visits.write(Put(row.key, {"a:sampled": b""}))
        yield row.key.decode(), len(row.cells["a:v"])


class Picky(HBaseMapReduceJob):
    def map(self, row):
        if row.key == b"a,b\t\n":
            raise BadRecord("Not this one.")
        yield Delete(row.key, ["a"])


class FindEmpty(HBaseMapReduceJob):
    row_filter = Column("a:") == b""


class DeleteRows(HBaseMapReduceJob):
    def map(self, row):
        yield Delete(row.key)


class Prune(MapReduceJob):
    steps = [FindEmpty, DeleteRows]


class Misspelt(HBaseMapReduceJob):
    reads: str = "a"
    writes: str = "a"
    pattern: str = ""
    columns = property(lambda self: [self.reads])
    families = property(lambda self: [self.writes])
    row_filter = property(lambda self: Column(f"{self.reads}:n").matches(self.pattern))


class Lines(MapReduceJob):
    pass
