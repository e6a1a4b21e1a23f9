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
            self.encoded += dict.fromkeys(job.targets)
            yield self.encoder.encode(job, lambda share, job=job: advance(job, share))

    def close(self):
        del self.encoder

    def reset(self):
        self.loaded, self.encoded = [], []


class NoProcess:
    """Stands in for EncodingProcess, and adds its work to an InProcess's counts."""

    is_usable = True

    def __init__(self, counts):
        self.counts, self.encoders = counts, {}

    def load(self, request):
        self.encoders[request] = Encoder(request)
        self.counts.loaded.append(request.name)
        return self.encoders[request].facts

    def encode(self, request, jobs, advance):
        for job in jobs:
            self.counts.encoded += dict.fromkeys(job.targets)
            yield self.encoders[request].encode(job)

    def close(self):
        self.encoders.clear()
