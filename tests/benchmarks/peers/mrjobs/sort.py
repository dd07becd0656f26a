from mrjob.job import MRJob
from mrjob.protocol import BytesProtocol, BytesValueProtocol


class Sort(MRJob):
    """mrjob's own runners give each reducer a range of the sorted keys."""

    INPUT_PROTOCOL = BytesValueProtocol
    INTERNAL_PROTOCOL = OUTPUT_PROTOCOL = BytesProtocol

    def mapper(self, _, line):
        yield line.split(b" ", 1)

    def reducer(self, key, rests):
        for rest in rests:
            yield key, rest


if __name__ == "__main__":
    Sort.run()
