from tests.benchmarks.peers.mrjobs.shaped import Shaped
from tests.benchmarks.peers.shapes import GROUPS


class Groups(Shaped):
    def mapper_init(self):
        self.pair, self.line = GROUPS[self.options.shape]

    reducer_init = mapper_init

    def mapper(self, _, line):
        yield self.pair(line)

    def reducer(self, key, values):
        yield None, self.line(key, list(values))


if __name__ == "__main__":
    Groups.run()
