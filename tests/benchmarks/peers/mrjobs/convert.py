from tests.benchmarks.peers.mrjobs.shaped import Shaped
from tests.benchmarks.peers.shapes import CONVERSIONS

_LINES_AT_ONCE = 1000


class Convert(Shaped):
    def mapper_init(self):
        self.lines = []

    def mapper(self, _, line):
        self.lines.append(line)
        if len(self.lines) == _LINES_AT_ONCE:
            return self.mapper_final()
        return None

    def mapper_final(self):
        lines, self.lines = self.lines, []
        return ((None, line) for line in CONVERSIONS[self.options.shape](lines))


if __name__ == "__main__":
    Convert.run()
