import pytest


@pytest.fixture
def without_peers(monkeypatch):
    """The releases tagged each use alone. That first step must still give their probabilities from their vectors."""
    monkeypatch.setattr("ctxsim.query.vectors.tagger.with_peers", lambda embeddings, first, priors, distinct: first)
