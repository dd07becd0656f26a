from collections import defaultdict

from tests.benchmarks.peers.mrjobs.shaped import Shaped
from tests.benchmarks.peers.shapes import TOTALS


class Totals(Shaped):
    def mapper_init(self):
        self.pair, _ = TOTALS[self.options.shape]
        self.totals = defaultdict(int)

    def mapper(self, _, line):
        key, size = self.pair(line)
        self.totals[key] += size

    def mapper_final(self):
        return self.totals.items()

    def reducer_init(self):
        _, self.line = TOTALS[self.options.shape]

    def reducer(self, key, sizes):
        yield None, self.line(key, sum(sizes))


if __name__ == "__main__":
    Totals.run()
