import concurrent.futures
import csv
import dataclasses
import hashlib
import itertools
import math
import pickle

import numpy as np
import pytest
from scipy.stats import binomtest

import tanner
from tanner.decoders.engine import NewArrays
from tanner.simd import native_lanes

SETTINGS = {
    "log-map": {},
    "max-log-map": {"algorithm": "max-log-map", "scale": 0.75},
    "int8": {"algorithm": "max-log-map", "scale": 0.75, "precision": "int8"},
}
every_algorithm = pytest.mark.parametrize("settings", SETTINGS.values(), ids=SETTINGS)
ADDITIONS = {"log-map": np.logaddexp, "max-log-map": np.maximum}
FRAMES = 20  # more than the narrow kernels take, as each kernel costs seconds to compile


def received(code, sigma, frames=FRAMES, seed=0):
    rng = np.random.default_rng(seed)
    message = rng.integers(0, 2, (frames, code.k))
    y = 1 - 2.0 * code.encode(message) + sigma * rng.standard_normal((frames, code.n))
    return message, (2 * y / sigma**2).astype(np.float32)


def log_weight(llr, bits):
    """Of each row of `bits` given each frame of `llr`, up to a constant, and without inf - inf."""
    against = np.where(bits, llr[:, None], -llr[:, None])
    return -np.maximum(against, 0).sum(axis=-1)


def extrinsic_by_enumeration(code, encoder, mother, prior, plus):
    messages = np.array([*itertools.product((0, 1), repeat=code.k)])
    words = code.sending(np.arange(code.mother_length)).encode(messages)
    own = np.setdiff1d(code.trellis_positions[encoder], code.message_positions)
    total = log_weight(mother[:, own], words[:, own]) + log_weight(prior, messages)
    zero, one = ([plus.reduce(total[:, bit == value], axis=1) for bit in messages.T] for value in (0, 1))
    return np.transpose(zero) - np.transpose(one) - prior


def extrinsic_by_recursion(code, encoder, mother, prior, plus):
    trellis, order = code.trellis, code.interleaver if encoder else np.arange(code.k)
    llr = mother[:, code.trellis_positions[encoder]]
    llr[:, : code.k, 0] = prior[:, order]
    frames, steps = llr.shape[:2]
    bits = trellis.outputs.reshape(2 * trellis.states, -1)
    parity = np.stack([log_weight(llr[:, t, 1:], bits[:, 1:]) for t in range(steps)])
    gamma = parity + np.stack([log_weight(llr[:, t, :1], bits[:, :1]) for t in range(steps)])
    source, target = np.arange(trellis.states).repeat(2), trellis.next_state.ravel()
    alpha, beta = np.full((2, steps + 1, frames, trellis.states), -np.inf)
    alpha[0, :, 0], beta[steps, :, : 1 if code.terminated else None] = 0, 0
    for t in range(steps):
        alpha[t + 1] = plus.reduce(
            (alpha[t][:, source] + gamma[t])[:, np.argsort(target)].reshape(frames, -1, 2), 2
        )
    for t in reversed(range(steps)):
        beta[t] = plus.reduce((beta[t + 1][:, target] + gamma[t]).reshape(frames, -1, 2), 2)
    through = (alpha[:-1][..., source] + parity + beta[1:][..., target])[: code.k]
    extrinsic = plus.reduce(through[..., 0::2], 2) - plus.reduce(through[..., 1::2], 2)
    return extrinsic.T[:, np.argsort(order)]


def reference(code, llr, iterations, algorithm="log-map", scale=1, extrinsic_of=extrinsic_by_recursion):
    """Posteriors from the textbook's turbo decoder, in float64."""
    mother = code.mother_llr(llr)
    prior = channel = mother[:, code.message_positions]
    for made in range(2 * iterations):
        extrinsic = extrinsic_of(code, made % 2, mother, prior, ADDITIONS[algorithm])
        posterior = prior + extrinsic
        prior = channel + extrinsic * (scale if made < 2 * iterations - 3 else 1)
    return posterior


def assert_matches(code, llr, iterations, algorithm="log-map", scale=1, tolerance=2e-4, **how):
    decoder = tanner.Decoder(code, algorithm, iterations=iterations, scale=scale, early_stop=False)
    out = decoder.decode(llr, soft=True)
    expected = reference(code, llr, iterations, algorithm, scale, **how)
    np.testing.assert_allclose(out.llr, expected, rtol=tolerance, atol=tolerance)
    assert np.array_equal(out.message, out.llr < 0)
    assert (out.iterations == iterations).all()


def assert_same(first, second, rows=slice(None)):
    for name in "message", "converged", "iterations", "llr":
        assert np.array_equal(getattr(first, name)[rows], getattr(second, name)), name


@pytest.mark.kernels
@pytest.mark.parametrize("algorithm", ADDITIONS)
@pytest.mark.parametrize("spec", ["k=4", "k=9,terminated=false", "k=10,rate=1/2"])
def test_each_pass_equals_enumeration(spec, algorithm):
    code = tanner.code(f"turbo:{spec}")
    assert_matches(code, received(code, 1.2)[1], 1, algorithm, extrinsic_of=extrinsic_by_enumeration)


@pytest.mark.slow
@pytest.mark.parametrize(
    "polynomials", ["3,forward=2", "7,forward=5", "16,forward=15", "37,forward=21", "23,forward=33/25/37"]
)
def test_other_trellises_equal_enumeration(polynomials):
    code = tanner.code(f"turbo:k=8,feedback={polynomials}")
    assert_matches(code, received(code, 2)[1], 1, extrinsic_of=extrinsic_by_enumeration)


@pytest.mark.kernels
@pytest.mark.parametrize(("algorithm", "scale"), [("log-map", 1), ("max-log-map", 0.7)])
@pytest.mark.parametrize("spec", ["turbo:k=97", "turbo:k=1061,terminated=false", "lte:k=40,n=300,rv=2"])
def test_iterations_follow_the_textbook_across_blocks_and_repeats(spec, algorithm, scale):
    code = tanner.code(spec)
    assert_matches(code, received(code, 0.62 / math.sqrt(code.rate))[1], 3, algorithm, scale, tolerance=1e-3)


@pytest.mark.parametrize("size", [2, 4, 8, 30, 1000])
def test_log_map_is_exact_for_large_and_contradictory_llrs(size):
    code = tanner.code("turbo:k=60")
    llr = size * received(code, 1.1, 100)[1]
    assert_matches(code, llr, 3, tolerance=1e-3 * math.sqrt(size))
    decoder = tanner.Decoder(code)
    assert np.array_equal(decoder.decode(llr).message, decoder.decode(llr, soft=True).message)


def test_ordinary_frames_do_not_need_logarithms():
    code = tanner.code("lte:k=512")
    llr = np.concatenate([received(code, sigma)[1] for sigma in (2, 1.2, 1.1, 0.8, 0.3, 0.01)])
    engine = tanner.Decoder(code, early_stop=False).engine
    assert not engine._run(engine._quick, native_lanes(np.float32), llr, False, NewArrays()).lost.any()


@pytest.mark.parametrize("algorithm", ADDITIONS)
@pytest.mark.parametrize("known", [1e9, np.inf])
def test_known_and_erased_bits_among_noisy_ones(algorithm, known):
    code = tanner.code("turbo:k=60")
    message, llr = received(code, 1.5)
    llr[:, ::7], llr[:, 1::5] = known * (1 - 2.0 * code.encode(message)[:, ::7]), 0
    assert_matches(code, llr, 3, algorithm, tolerance=1e-3)


@pytest.mark.kernels
@every_algorithm
def test_erasures_are_filled_exactly_where_the_trellises_allow(settings):
    code, rng = tanner.code("turbo:k=60"), np.random.default_rng(0)
    message = rng.integers(0, 2, (60, code.k))
    llr = np.where(rng.random((60, code.n)) < 0.64, 0, np.inf * (1 - 2.0 * code.encode(message)))
    is_known = np.isinf(reference(code, llr, 4))
    out = tanner.Decoder(code, iterations=4, **settings | {"scale": 1}).decode(llr, soft=True)
    assert 0.1 < is_known.all(axis=1).mean() < 0.9
    assert np.array_equal(out.message, message * is_known)
    assert np.array_equal(out.llr != 0, is_known)
    assert out.converged.any()
    assert is_known[out.converged].all()


@every_algorithm
def test_certain_bits_that_contradict_each_other_stand_and_do_not_converge(settings):
    code = tanner.code("lte:k=40")
    llr = np.full((FRAMES, code.n), np.inf)
    llr[np.arange(FRAMES), 3 * np.arange(FRAMES)] = -np.inf
    out = tanner.Decoder(code, **settings).decode(llr, soft=True)
    assert np.array_equal(out.llr, llr[:, code.message_positions])
    assert np.array_equal(out.message, out.llr < 0)
    assert not out.converged.any()


@every_algorithm
def test_no_information_decides_zero_and_does_not_converge(settings):
    code = tanner.code("lte:k=400")
    out = tanner.Decoder(code, **settings).decode(np.full((FRAMES, code.n), -0.0), soft=True)
    assert not (out.message.any() or out.converged.any() or out.llr.any())
    assert (out.iterations == 8).all()


@pytest.mark.kernels
@every_algorithm
@pytest.mark.parametrize("spec", ["lte:k=512", "umts:k=333", "lte:k=512,n=640", "turbo:k=200,rate=1/2"])
def test_random_messages_decode_from_5_to_60_db(spec, settings):
    code = tanner.code(spec)
    for ebn0 in 5 + 3 * (code.rate > 0.6), 10, 20, 40, 60:
        message, llr = received(code, (2 * code.rate * 10 ** (ebn0 / 10)) ** -0.5)
        out = tanner.Decoder(code, **settings).decode(llr)
        assert np.array_equal(out.message, message)
        assert out.converged.all()
        assert np.array_equal(tanner.Decoder(code, early_stop=False, **settings).decode(llr).message, message)


@every_algorithm
@pytest.mark.parametrize("size", [1e-3, 1e20, 3e38])
def test_any_size_of_llr_is_finite_to_the_end(settings, size):
    code = tanner.code("lte:k=40")
    message = received(code, 1)[0]
    llr = size * (1 - 2.0 * code.encode(message))
    llr[:, 30] *= -1
    out = tanner.Decoder(code, **settings).decode(llr, soft=True)
    assert not np.isnan(out.llr).any()
    assert np.array_equal(out.message, message) or (size < 1 and not settings)


@pytest.mark.kernels
@every_algorithm
def test_a_frame_does_not_depend_on_its_neighbours_or_on_what_came_before(settings):
    code = tanner.code("lte:k=352")
    llr = np.concatenate([received(code, sigma, 30)[1] for sigma in (1.3, 1.15, 0.7)])
    llr[5], llr[6, :9], llr[7] = 0, np.inf, 40 * llr[7]
    decoder, order = tanner.Decoder(code, **settings), np.random.default_rng(0).permutation(90)[:70]
    before, whole = llr.copy(), decoder.decode(llr, soft=True)
    assert len(set(whole.iterations)) > 3
    assert_same(whole, decoder.decode(llr[order], soft=True), order)
    assert np.array_equal(decoder.decode(llr).message, whole.message)
    assert np.array_equal(llr, before)


@pytest.mark.parametrize(
    "settings",
    [SETTINGS["int8"], *(pytest.param(SETTINGS[name], marks=pytest.mark.slow) for name in ADDITIONS)],
)
def test_a_single_frame_decodes_as_in_a_batch(settings):
    code = tanner.code("lte:k=352")
    llr, decoder = received(code, 1.17)[1], tanner.Decoder(code, **settings)
    whole = decoder.decode(llr, soft=True)
    for frame in range(FRAMES):
        assert_same(whole, decoder.decode(llr[frame], soft=True), frame)


@pytest.mark.kernels
@every_algorithm
def test_slow_frames_are_unchanged_by_moving_between_lanes(settings):
    code = tanner.code("lte:k=200")
    llr = received(code, 1.08, 700)[1]
    llr[300:500] = received(code, 0.9, 200)[1]
    llr[::50, 0] = np.inf
    decoder = tanner.Decoder(code, **settings)
    moved, in_place = decoder.decode(llr), decoder.decode(llr, soft=True)  # soft output keeps frames in place
    assert_same(dataclasses.replace(moved, llr=in_place.llr), in_place)


@every_algorithm
def test_no_frames(settings):
    out = tanner.Decoder(tanner.code("lte:k=40"), **settings).decode(np.zeros((0, 132)), soft=True)
    assert out.message.shape == out.llr.shape == (0, 40)


@pytest.mark.kernels
def test_int8_gives_the_same_bits_on_every_cpu():
    code = tanner.code("lte:k=512")
    llr = np.random.RandomState(0).randint(-20, 45, (70, code.n))
    out = tanner.Decoder(code, **SETTINGS["int8"]).decode(llr, soft=True)
    assert hashlib.sha256(out.llr.tobytes() + out.iterations.tobytes()).hexdigest()[:16] == "f4a8a7ac56995a3e"


@pytest.mark.parametrize("name", ["max-log-map", "int8"])
def test_max_log_map_ignores_the_scale_of_its_input(name):
    code = tanner.code("lte:k=352")
    llr, decoder = received(code, 1.17)[1], tanner.Decoder(code, **SETTINGS[name])
    for factor in 2.0**-20, 2.0**12:
        plain, scaled = decoder.decode(llr, soft=True), decoder.decode(factor * llr, soft=True)
        assert np.array_equal(factor * plain.llr, scaled.llr)
        assert np.array_equal(plain.iterations, scaled.iterations)


@pytest.mark.parametrize(
    ("spec", "noise"),
    [
        ("lte:k=512", {"ebn0": 0.9}),
        ("lte:k=512,n=580", {"ebn0": 4}),
        ("lte:k=512", {"channel": "rayleigh", "ebn0": 1.9}),
        ("lte:k=512", {"channel": "bsc", "p": 0.135}),
    ],
)
def test_int8_and_early_stopping_cost_little(spec, noise):
    def point(**settings):
        return tanner.simulate(tanner.Decoder(tanner.code(spec), **settings), frames=3200, jobs=1, **noise)[0]

    floats, full = point(**SETTINGS["max-log-map"]), point(early_stop=False)
    assert floats.frame_errors > 40
    assert point(**SETTINGS["int8"]).frame_errors < 1.2 * floats.frame_errors
    assert point().frame_errors <= full.frame_errors + 1 < floats.frame_errors
    assert point().mean_iterations < 6 < full.mean_iterations


@every_algorithm
def test_nan_is_refused_and_leaves_no_trace(settings):
    code = tanner.code("lte:k=40,n=200")
    (_, llr), decoder = received(code, 1.4), tanner.Decoder(code, **settings)
    clean, spoilt = decoder.decode(llr, soft=True), llr.copy()
    spoilt[17, 120] = np.nan
    with pytest.raises(tanner.InputError, match="NaN, first in frame 17 at position 120"):
        decoder.decode(spoilt)
    assert_same(clean, decoder.decode(llr, soft=True))
    assert np.float32(1e-30) * np.float32(1e-10) > 0  # denormals are back


def test_repeats_that_contradict_each_other_are_named_by_their_mother_position():
    code = tanner.code("turbo:k=4").sending([7, 3, 7])
    with pytest.raises(tanner.InputError, match="code bit 7 is certain to be both"):
        tanner.Decoder(code, iterations=0).decode([np.inf, 1, -np.inf])


def test_zero_iterations_leave_the_channel_to_decide():
    code = tanner.code("lte:k=40")
    llr = received(code, 1)[1].reshape(2, 10, -1)
    out = tanner.Decoder(code, iterations=0).decode(llr, soft=True)
    assert np.array_equal(out.llr, llr[..., :120:3])
    assert np.array_equal(out.message, out.llr < 0)
    assert not (out.converged.any() or out.iterations.any())


def test_threads_and_copies_share_a_decoder():
    code = tanner.code("lte:k=352")
    llr, decoder = received(code, 1.17, 64)[1], tanner.Decoder(code, **SETTINGS["int8"])
    expected = decoder.decode(llr, soft=True)
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        for out in pool.map(lambda _: decoder.decode(llr, soft=True), range(30)):
            assert_same(expected, out)
    assert_same(expected, pickle.loads(pickle.dumps(decoder)).decode(llr, soft=True))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"precision": "int8"}, "use max-log-map"),
        ({"scale": 0.75}, "scale belongs to max-log-map"),
        ({"algorithm": "max-log-map", "offset": 1}, "offset"),
        ({"algorithm": "min-sum"}, "log-map, max-log-map"),
        ({"schedule": "layered"}, "no choice of schedule"),
    ],
)
def test_settings_that_do_not_go_together(settings, message):
    with pytest.raises(tanner.InputError, match=message):
        tanner.Decoder(tanner.code("lte:k=40"), **settings)


@pytest.mark.slow
@pytest.mark.parametrize(("spec", "ebn0"), [("turbo:k=100000,seed=1", 2), ("ccsds-turbo:k=1784,rate=1/6", 1)])
def test_the_largest_codes_decode_in_int8(spec, ebn0):
    code = tanner.code(spec)
    message, llr = received(code, (2 * code.rate * 10 ** (ebn0 / 10)) ** -0.5)
    assert np.array_equal(tanner.Decoder(code, **SETTINGS["int8"]).decode(llr).message, message)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "most_frames"), [("max-log-map", 30_000), ("int8", 150_000)])
def test_published_lte_error_rates(reference_data, name, most_frames):
    with (reference_data / "published_error_rates.csv").open() as file:
        rows = [
            row for row in csv.DictReader(file) if row["code"] == "lte:k=6144" and float(row["noise"]) < 0.85
        ]
    assert len(rows) == 6
    decoder = tanner.Decoder(tanner.code("lte:k=6144"), iterations=6, **SETTINGS[name])
    for row in rows:
        frames, errors = int(row["frames"]), int(row["frame_errors"])
        (point,) = tanner.simulate(
            decoder, ebn0=float(row["noise"]), frames=min(frames // 2, most_frames), jobs=1
        )
        share = point.frames / (point.frames + frames)
        assert binomtest(point.frame_errors, point.frame_errors + errors, share).pvalue > 1e-3, row["noise"]
