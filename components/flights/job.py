from howdah_mapreduce import Counter, JoinJob, MapReduceJob, named_input


class Routes(JoinJob):
    how = "left"  # Keeps a flight whose airport is not listed.
    right_default = ("unknown", "unknown")
    departures = Counter()

    @named_input("csv")
    def flights(self, row):
        yield row["origin"], (row["destination"], int(row["count"]))

    @named_input("csv")
    def airports(self, row):
        yield row["iata"], (row["name"], row["state"])

    def join(self, origin, flight, airport):
        (destination, count), (name, state) = flight, airport
        self.departures.add(count)
        yield origin, name, state, destination, count


class ByState(MapReduceJob):
    fold = sum

    def map(self, route):
        _, _, state, _, count = route
        yield state, count


class Departures(MapReduceJob):
    steps = [Routes, ByState]
