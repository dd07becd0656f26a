from howdah_mapreduce import MapReduceJob


class Sort(MapReduceJob):
    ordered = True

    def map(self, line):
        key, _, rest = line.partition(" ")
        yield key, rest
