import pytest

from tests.release.corrected import tagging_alone


@pytest.fixture
def without_peers():
    with tagging_alone():
        yield
