import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy.special import log_softmax

from featurefn import InputError
from featurefn.network import KERNELS, find_kernel, layers
from featurefn.network.predictor import Memo
from tests.oracles import ACTIVATIONS, all_scores, random_predictor


def random_events(n, slots, inputs, outputs):
    rng = np.random.default_rng(n)
    return np.column_stack([rng.integers(0, inputs, (n, slots)), rng.integers(0, outputs, n)]).astype(np.int32)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("widths, outputs", [((70,), 2051), ((3,), 5), ((64, 33), 130)])
def test_kernels_agree_with_numpy(kernel, activation, widths, outputs):
    network, events = (
        random_predictor(1, 3, 20, outputs, activation, widths, kernel),
        random_events(301, 3, 20, outputs),
    )
    assert network.kernel.name == kernel
    scores = all_scores(network, events[:, :-1])
    for normalized, expected in (False, scores), (True, log_softmax(scores, 1)):
        assert network.score(events, normalized) == pytest.approx(expected[range(301), events[:, -1]], abs=5e-5)


def test_scores_depend_on_neither_batch_nor_threads_nor_cache(monkeypatch):
    events = random_events(9000, 4, 3000, 50)
    expected = random_predictor(2, 4, 3000, 50).score(events, False, threads=1)
    exact = random_predictor(2, 4, 3000, 50).score(events, True, threads=1)
    monkeypatch.setattr(layers, "CACHE_BYTES", 20_000)
    network = random_predictor(2, 4, 3000, 50)
    assert [network.score(event[None], False)[0] for event in events[:200]] == expected[:200].tolist()
    with ThreadPoolExecutor(4) as pool:
        parts = pool.map(lambda part: network.score(part, False), np.array_split(events, 90))
        assert np.concatenate(list(parts)).tolist() == expected.tolist()
    assert pickle.loads(pickle.dumps(network)).score(events, True, threads=3).tolist() == exact.tolist()


@pytest.mark.parametrize("together", [None, range(1, 3), range(4), range(3, 4)])
@pytest.mark.parametrize("cache", [layers.CACHE_BYTES, 20_000])
def test_a_memo_gives_the_same_scores_in_any_calls(together, cache, monkeypatch):
    """Few ids, so that halves recur after many steps; three slices; and enough events for threads."""
    monkeypatch.setattr(layers, "CACHE_BYTES", cache)
    events, network = random_events(30_000, 4, 60, 7), random_predictor(5, 4, 60, 7, widths=(150,))
    whole = Memo(network, False, together, threads=3)(events)
    assert whole == pytest.approx(all_scores(network, events[:, :-1])[range(len(events)), events[:, -1]], abs=5e-5)
    memo = Memo(network, False, together)
    assert np.concatenate([memo(part) for part in np.split(events, [1, 9, 9, 700, 9000])]).tolist() == whole.tolist()


def test_scores_have_moses_floor_and_huge_logits_do_not_overflow():
    network = random_predictor(3, 1, 2, 20).changed(output_bias=np.array([500, -500] + [0] * 18, "f"))
    assert network.score(np.array([[0, 0], [0, 1]], np.int32)) == pytest.approx([0, -100], abs=1e-4)


def test_no_events():
    assert random_predictor(4, 2, 5, 5).score(np.empty((0, 3), np.int32)).shape == (0,)


def test_the_kernel_can_be_chosen_from_outside(monkeypatch):
    monkeypatch.setenv("FEATUREFN_KERNEL", "baseline")
    assert find_kernel().name == "baseline"
    with pytest.raises(InputError, match=r"choose from .*baseline"):
        find_kernel("abacus")
