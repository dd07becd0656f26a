from howdah_hbase import HBaseMapReduceJob, Put


class Load(HBaseMapReduceJob):
    input_format = "bytes"

    def map(self, line):
        key, user, amount, note = line.split(b"\t")
        yield Put(key, {b"a:user": user, b"a:amount": amount, b"b:note": note})


class Totals(HBaseMapReduceJob):
    fold = sum

    def map(self, row):
        cells = row.cells
        yield cells[b"a:user"].decode(), int(cells[b"a:amount"]) + len(cells[b"b:note"])
