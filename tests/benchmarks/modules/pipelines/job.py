from howdah_mapreduce import CountJob, JoinJob, MapReduceJob, named_input


class VisitsWithCities(JoinJob):
    @named_input("jsonl")
    def events(self, event):
        yield event["user"], event["url"]

    @named_input("jsonl")
    def users(self, user):
        yield user["user"], user["city"]


class Words(CountJob):
    def keys(self, line):
        return line.split()


class Counts(CountJob):
    def keys(self, pair):
        return [pair[1]]


class Histogram(MapReduceJob):
    steps = [Words, Counts]


class CsvTotals(MapReduceJob):
    input_format = "csv"
    fold = sum

    def map(self, row):
        yield row["url"], int(row["bytes"])


class ParquetTotals(MapReduceJob):
    input_format = "parquet"
    input_options = {"columns": ["url", "bytes"]}
    fold = sum

    def map(self, row):
        yield row["url"], row["bytes"]
