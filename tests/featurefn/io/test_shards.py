import numpy as np
import pytest

from featurefn.io.shards import Buckets, ReadOnce, partition


@pytest.mark.parametrize("n_buckets", [1, 3, 8, 21])
def test_buckets_give_back_their_rows_part_by_part(n_buckets, tmp_path):
    rng = np.random.default_rng(n_buckets)
    parts = [rng.integers(1000, size=size) for size in (100, 0, 1, 50)]
    buckets = Buckets(n_buckets, tmp_path)
    for rows in parts:
        buckets.append(partition(rows, (rows % n_buckets).astype(np.int32), n_buckets))
    for bucket in rng.permutation(n_buckets):
        rows, cuts = buckets.take(bucket)
        expected = [part[part % n_buckets == bucket].tolist() for part in parts]
        assert [own.tolist() for own in np.split(rows, cuts[1:-1])] == expected
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("buckets", [[0, 2], [0, -1], [0]])
def test_a_row_needs_a_bucket_that_exists(buckets):
    with pytest.raises(ValueError, match=r"out of range|one bucket per row"):
        partition(np.arange(2), np.array(buckets, np.int32), 2)


def test_shards_that_are_read_once_then_close():
    shards = ReadOnce()
    shards.append(np.arange(3))
    shards.append(np.arange(2))
    assert [part.tolist() for part in shards] == [[0, 1, 2], [0, 1]]
    with pytest.raises(ValueError, match="closed"):
        shards[0]
