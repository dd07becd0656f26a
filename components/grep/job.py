import re

from howdah_mapreduce import MapReduceJob


class Grep(MapReduceJob):
    pattern: str

    def setup_map(self):
        self.search = re.compile(self.pattern).search

    def map(self, line):
        if self.search(line):
            yield line
