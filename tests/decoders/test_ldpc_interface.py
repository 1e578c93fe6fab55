import pickle

import numpy as np
import pytest
from reference_bp import HAMMING, noisy_frames

import tanner

CODE = tanner.LDPCCode(HAMMING)


@pytest.mark.parametrize("leading", [(), (0,), (1,), (2, 3)])
def test_leading_axes_are_frames(leading):
    out = tanner.Decoder(CODE).decode(np.ones((*leading, 7)), soft=True)
    assert out.message.shape == (*leading, 4)
    assert out.codeword.shape == out.llr.shape == (*leading, 7)
    assert np.shape(out.converged) == np.shape(out.iterations) == leading


def test_any_real_array_is_taken_and_left_alone():
    messages, llr = noisy_frames(CODE, 4, 0.3)
    frozen = llr.copy()
    frozen.flags.writeable = False
    decoder = tanner.Decoder(CODE)
    for given in llr, frozen, llr.tolist(), np.asfortranarray(llr), llr.astype(">f8"), llr.astype(np.int8):
        np.testing.assert_array_equal(decoder.decode(given).message, messages)
    np.testing.assert_array_equal(llr, frozen)


def test_results_outlive_the_next_call():
    decoder = tanner.Decoder(CODE)
    first = decoder.decode(np.ones(7))
    decoder.decode(-np.ones(7))
    assert not first.codeword.any()


def test_repeats_add_up_and_known_bits_are_certain():
    code = tanner.LDPCCode(HAMMING, transmitted=[1, 2, 3, 4, 5, 1, 2, 1], known=[0])
    out = tanner.Decoder(code, iterations=0).decode([1, 2, 3, 4, 5, 10, -20, 100], soft=True)
    np.testing.assert_allclose(out.llr, [np.inf, 111, -18, 3, 4, 5, 0], atol=1e-4)
    with pytest.raises(tanner.InputError, match="both 0 and 1"):
        tanner.Decoder(code).decode([np.inf, 1, 1, 1, 1, -np.inf, 1, 1])


def test_a_decoder_can_be_sent_to_another_process():
    decoder = tanner.Decoder(CODE)
    messages, llr = noisy_frames(CODE, 4, 0.3)
    decoder.decode(llr)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(decoder)).decode(llr).message, messages)


@pytest.mark.parametrize(
    ("llr", "cause"),
    [
        ([1, 1, np.nan, 1, 1, 1, 1], "NaN, first in frame 0 at position 2"),
        (np.ones(8), "7 values per frame"),
        (np.ones((7, 2)), "7 values per frame"),
        (np.ones(7, complex), "real numbers"),
        (np.ones(7, np.uint8), "hard bits"),
        ([[1] * 7, [1]], "rectangular"),
    ],
)
def test_bad_llrs(llr, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.Decoder(CODE).decode(llr)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"algorithm": "log-map"}, "sum-product, min-sum"),
        ({"precision": "int8"}, "no int8 form"),
        ({"scale": 0.75}, "belong to min-sum"),
        ({"algorithm": "min-sum", "offset": -1}, "offset must be"),
        ({"iterations": 2.5}, "whole number"),
        ({"schedule": "shuffled"}, "layered, flooding"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.Decoder(CODE, **settings)
