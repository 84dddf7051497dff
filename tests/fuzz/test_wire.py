import itertools

from fuzz.wire import fuzz


def test_mutated_models_are_read_as_protobuf_reads_them():
    are_models = list(itertools.islice(fuzz(seed=0), 3000))
    assert 0.1 < sum(are_models) / len(are_models) < 0.9
