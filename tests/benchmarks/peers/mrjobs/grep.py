import re

from mrjob.job import MRJob
from mrjob.protocol import TextValueProtocol

search = re.compile(r"zu[a-z]+ka\b").search


class Grep(MRJob):
    OUTPUT_PROTOCOL = TextValueProtocol

    def mapper(self, _, line):
        if search(line):
            yield None, line


if __name__ == "__main__":
    Grep.run()
