import csv
from collections import defaultdict

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol


class CsvTotals(MRJob):
    OUTPUT_PROTOCOL = TextProtocol

    def mapper_init(self):
        self.totals = defaultdict(int)

    def mapper(self, _, line):
        row = next(csv.reader([line]))
        if row[0] != "user":
            self.totals[row[2]] += int(row[3])

    def mapper_final(self):
        return self.totals.items()

    def reducer(self, url, sizes):
        yield url, str(sum(sizes))


if __name__ == "__main__":
    CsvTotals.run()
