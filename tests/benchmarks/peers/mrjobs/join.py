from mrjob.job import MRJob
from mrjob.protocol import JSONValueProtocol, TextProtocol


class Join(MRJob):
    INPUT_PROTOCOL = JSONValueProtocol
    OUTPUT_PROTOCOL = TextProtocol

    def mapper(self, _, record):
        is_user = "city" in record
        yield record["user"], (is_user, record["city" if is_user else "url"])

    def reducer(self, user, values):
        urls, cities = sides = [], []
        for is_user, value in values:
            sides[is_user].append(value)
        for city in cities:
            for url in urls:
                yield user, f"{url}\t{city}"


if __name__ == "__main__":
    Join.run()
