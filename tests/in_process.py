"""A runner that spares each test the seconds that a new process needs to import torch."""

from ctxsim.indexer.encoders.encoder import Encoder


class InProcess:
    """Stands in for start_runner, and counts the work."""

    def __init__(self):
        self.loaded, self.encoded = [], []

    def __call__(self, request, ray_address):
        self.encoder = Encoder(request)
        self.facts = self.encoder.facts
        self.loaded.append(request.name)
        return self

    def encode(self, jobs, advance):
        for job in jobs:
            self.encoded += job
            yield self.encoder.run(self.encoder.plan(job), lambda share, job=job: advance(job, share))

    def close(self):
        del self.encoder

    def reset(self):
        self.loaded, self.encoded = [], []
