"""A frame's result depends on that frame alone: not on its neighbours, the layout or the CPU."""

import concurrent.futures

import numpy as np
import pytest
import reference_bp as reference
from reference_bp import noisy_frames

import tanner
from tanner.codes.circulants import lift
from tanner.decoders.ldpc.layouts import Layout, Layouts
from tanner.simd import VECTOR_BYTES, permute_steps

pytestmark = pytest.mark.kernels

INT8 = {"algorithm": "min-sum", "scale": 0.75, "offset": 0.2, "precision": "int8"}
slow = pytest.mark.slow
SETTINGS = [
    INT8,
    {},
    pytest.param({"algorithm": "min-sum", "scale": 0.9}, marks=slow),
    pytest.param({**INT8, "schedule": "flooding"}, marks=slow),
    pytest.param({"schedule": "flooding"}, marks=slow),
    pytest.param({"algorithm": "min-sum", "schedule": "flooding"}, marks=slow),
]
FRAMES, LIFTED = Layout(False, VECTOR_BYTES), Layout(True, VECTOR_BYTES)


@pytest.fixture
def in_layout(monkeypatch):
    def decode(layout, code, llr, **settings):
        monkeypatch.setattr(Layouts, "choose", lambda self, frames: layout)
        return tanner.Decoder(code, **{"iterations": 8, **settings}).decode(llr, soft=True)

    return decode


def assert_same(first, second):
    for name, values in vars(first).items():
        np.testing.assert_array_equal(values, getattr(second, name), name)


def stacked_code():
    """Circulants stacked at a distance that falls inside a vector, in an odd ring and in an even one."""
    rows, columns = np.repeat(np.arange(3), 7), np.tile([0, 0, 1, 2, 3, 4, 5], 3)
    shifts = np.random.default_rng(0).permutation(96)[:21]
    shifts[[1, 8]] = shifts[[0, 7]] + [32, 6]
    return tanner.LDPCCode(lift(rows[:-1], columns[:-1], shifts[:-1], 96, (3, 6)))


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(
    ("make", "sigma"),
    [
        (lambda: tanner.code("wifi:n=648,rate=1/2"), 0.82),
        (lambda: tanner.code("nr:k=1000,n=1500,rv=0"), 0.63),
        (stacked_code, 0.8),
        pytest.param(lambda: tanner.code("dvbs2:n=16200,rate=8/9"), 0.485, marks=slow),
    ],
    ids=["wifi", "nr", "stacked", "dvbs2"],
)
def test_lanes_across_the_lifting_equal_lanes_across_frames(in_layout, make, sigma, settings):
    code = make()
    _, llr = noisy_frames(code, 70, sigma)
    llr[0, ::7], llr[1] = 0, np.copysign(np.inf, llr[1])
    across_frames = in_layout(FRAMES, code, llr, **settings)
    assert 0 < across_frames.converged.sum() < 70
    assert_same(across_frames, in_layout(LIFTED, code, llr, **settings))


@pytest.mark.parametrize("settings", SETTINGS)
def test_a_frame_does_not_depend_on_its_batch(settings):
    code = tanner.LDPCCode(tanner.code("regular:dv=3,dc=9,n=99").parity_check[:, :-1])
    _, llr = noisy_frames(code, 300, 0.7)
    llr *= np.random.default_rng(0).choice([0.5, 1, 30], (300, 1))
    decoder = tanner.Decoder(code, iterations=12, **settings)
    together = decoder.decode(llr, soft=True)
    assert len(set(together.iterations)) > 5
    for chosen in [7], [299, 0, 5], np.arange(299, 100, -1):
        expected = tanner.Decoded(*(values[chosen] for values in vars(together).values()))
        assert_same(expected, decoder.decode(llr[chosen], soft=True))
    with concurrent.futures.ThreadPoolExecutor(3) as threads:
        for out in threads.map(lambda _: decoder.decode(llr, soft=True), range(6)):
            assert_same(together, out)


def test_the_layered_order_is_the_order_of_the_rows(in_layout):
    code = tanner.code("wifi:n=648,rate=1/2")
    _, llr = noisy_frames(code, 2, 0.9)
    expected = reference.decode(code.parity_check.toarray(), llr, reference.sum_product, "layered", 2)
    np.testing.assert_allclose(in_layout(LIFTED, code, llr, iterations=2).llr, expected, atol=1e-3)


def test_stacked_circulants_are_decoded_one_check_after_another(in_layout):
    code = stacked_code()
    layers = tanner.Decoder(code).engine.layers
    order = list(dict.fromkeys(layers.row[np.argsort(layers.layer, kind="stable")]))
    _, llr = noisy_frames(code, 2, 0.9)
    expected = reference.decode(code.parity_check.toarray()[order], llr, reference.sum_product, "layered", 2)
    np.testing.assert_allclose(in_layout(LIFTED, code, llr, iterations=2).llr, expected, atol=1e-3)


@pytest.mark.parametrize("scale", [0.75, 0.875, 1])
@pytest.mark.parametrize("layout", [FRAMES, LIFTED])
def test_int8_equals_plain_integer_arithmetic(in_layout, layout, scale):
    code = tanner.code("wifi:n=648,rate=1/2")
    _, llr = noisy_frames(code, 3, 0.8)
    out = in_layout(layout, code, llr, **{**INT8, "scale": scale, "offset": 0}, early_stop=False)
    gains = np.maximum(12 / abs(llr).mean(1), 3 / group_minima(abs(llr), 7).mean(1))[:, None]
    steps = np.rint(np.clip(llr * gains, -44, 44)).astype(int)
    expected = reference.decode_int8(code.parity_check.toarray(), steps, scale, 8)
    np.testing.assert_array_equal(np.rint(out.llr * gains), expected)


def group_minima(sizes, members):
    padded = np.pad(sizes, [(0, 0), (0, -sizes.shape[1] % members)], constant_values=np.inf)
    return padded.reshape(len(sizes), members, -1).min(axis=1)


def test_a_long_code_is_lifted_and_a_short_one_is_not():
    def choice(spec, frames):
        return tanner.Decoder(tanner.code(spec), **INT8).engine._layouts.choose(frames).is_lifted

    assert choice("nr:k=8448,n=25344", 1) == (permute_steps(1) is not None)
    assert not choice("nr:k=40,n=120", 1000)


def test_checks_that_are_never_sent_cost_nothing_and_change_nothing():
    code = tanner.code("nr:k=200,n=300")
    decoder = tanner.Decoder(code, iterations=3, early_stop=False)
    assert len(decoder.engine.layers.row) < code.parity_check.nnz / 2
    _, llr = noisy_frames(code, 70, 0.5)
    out = decoder.decode(llr, soft=True)
    columns = np.zeros(out.llr.shape)
    columns[:, code.transmitted], columns[:, code.known] = llr, 1e3
    expected = reference.decode(code.parity_check.toarray(), columns, reference.sum_product, "layered", 3)
    expected[:, code.known] = np.inf
    np.testing.assert_allclose(out.llr, expected, rtol=1e-3, atol=1e-3)
    assert out.converged.any()
    assert not (code.parity_check @ out.codeword[out.converged].T % 2).any()
