import pytest

from support.arrays import put, sample


@pytest.fixture
def x():
    return put(sample((100, 100)))[0]
