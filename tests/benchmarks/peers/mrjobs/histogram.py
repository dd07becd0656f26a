from collections import Counter

from mrjob.job import MRJob
from mrjob.protocol import TextProtocol
from mrjob.step import MRStep


class Histogram(MRJob):
    OUTPUT_PROTOCOL = TextProtocol

    def steps(self):
        count_words = MRStep(
            mapper_init=self.start,
            mapper=self.count,
            mapper_final=self.flush,
            reducer=self.by_count,
        )
        return [count_words, MRStep(reducer=self.total)]

    def start(self):
        self.counts = Counter()

    def count(self, _, line):
        self.counts.update(line.split())

    def flush(self):
        return self.counts.items()

    def by_count(self, _word, counts):
        yield sum(counts), 1

    def total(self, count, ones):
        yield str(count), str(sum(ones))


if __name__ == "__main__":
    Histogram.run()
