from howdah_mapreduce import CountJob, MapReduceJob


class Tuples(MapReduceJob):
    def map(self, line):
        _, _, country, status, url, size = line.split("\t")
        yield (country, int(status), url), int(size)

    fold = sum

    def reduce(self, key, sizes):
        yield *key, sum(sizes)


class Unique(MapReduceJob):
    fold = sum

    def map(self, line):
        request, _, _, _, _, size = line.split("\t")
        yield request, int(size)


class Medians(MapReduceJob):
    def map(self, line):
        _, user, _, _, _, size = line.split("\t")
        yield int(user), int(size)

    def reduce(self, user, sizes):
        yield user, sorted(sizes)[len(sizes) // 2]


class Longest(MapReduceJob):
    def map(self, line):
        yield tuple(line.split("\t"))

    def reduce(self, author, bodies):
        yield author, max(map(len, bodies))


class ToJsonl(MapReduceJob):
    input_format = "csv"
    output_format = "jsonl"

    def map(self, row):
        yield row


class ToCsv(MapReduceJob):
    input_format = "jsonl"
    output_format = "csv"

    def map(self, event):
        yield event["user"], event["ts"], event["url"], event["bytes"]


class Senders(CountJob):
    input_format = "mbox"

    def keys(self, message):
        return [str(message["From"])]
