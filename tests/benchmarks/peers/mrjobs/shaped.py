"""The base of the jobs that take their logic from peers/shapes.py."""

from mrjob.job import MRJob
from mrjob.protocol import TextValueProtocol


class Shaped(MRJob):
    OUTPUT_PROTOCOL = TextValueProtocol

    def configure_args(self):
        super().configure_args()
        self.add_passthru_arg("--shape")
