"""A real frame for each verdict, with the verdict's claim checked by other means."""

import functools
import itertools
import json
import runpy
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import tanner
from tanner.cli.output import print_json
from tanner.plots import explaining, style
from tanner.studies.verdicts import tally_lines, tally_verdicts

HAM = tanner.LDPCCode([list(map(int, row)) for row in ("1101100", "1011010", "0111001")])
LDPC, TURBO = "regular:dv=3,dc=6,n=96", "lte:k=40"
CHEAP = {LDPC: {"algorithm": "min-sum"}, TURBO: {"algorithm": "max-log-map"}}
EBN0 = {LDPC: 3, TURBO: 1.5}
FAMILIES = pytest.mark.parametrize("spec", [LDPC, TURBO])


@functools.cache
def failures(spec, **settings):
    decoder = tanner.Decoder(tanner.code(spec), **settings)
    point = tanner.simulate(decoder, ebn0=EBN0[spec], errors=100, jobs=1)[0]
    return decoder, [tanner.frame(decoder, index, ebn0=EBN0[spec]) for index in point.failed_frames]


@functools.cache
def first(verdict, spec, **settings):
    decoder, frames = failures(spec, **settings)
    explained = ((frame, tanner.explain(decoder, frame.llr, frame.message)) for frame in frames)
    return next((frame, why) for frame, why in explained if why.verdict == verdict)


def run(why, frame, **settings):
    return tanner.Decoder(why.code, **settings).decode(frame.llr, soft=True)


@FAMILIES
def test_decoded_or_without_the_sent_word_converged(spec):
    code = tanner.code(spec)
    frame = tanner.frame(code, 0, ebn0=8)
    why, blind = tanner.explain(code, frame.llr, frame.sent), tanner.explain(code, frame.llr)
    assert (why.verdict, len(why.wrong_bits)) == ("decoded", 0)
    assert (blind.verdict, blind.wrong_bits, blind.trapping_set, blind.more_likely) == (
        "converged",
        None,
        None,
        None,
    )
    if spec == LDPC:
        assert (why.spectral_radius, why.free_energy, why.correction) == (None, None, None)
        assert "no finite fixed point" in why.absent["spectrum"]
    else:
        assert why.spectral_radius < 1e-3 and not why.absent


@FAMILIES
def test_too_few_iterations(spec):
    frame, why = first("too few iterations", spec)
    needed = why.evidence.longer.iterations
    assert (run(why, frame, iterations=needed).message == frame.message).all()
    assert f"Given {needed} it returns the sent word" in why.summary


@pytest.mark.parametrize("spec", [LDPC, pytest.param(TURBO, marks=pytest.mark.slow)])
def test_arithmetic(spec):
    frame, why = first("arithmetic", spec, **CHEAP[spec])
    assert (why.decoded.message != frame.message).any()
    assert (run(why, frame, iterations=500).message == frame.message).all()


@FAMILIES
def test_stuck(spec):
    frame, why = first("stuck", spec, **({"schedule": "flooding"} if spec == LDPC else {}))
    late = run(why, frame, iterations=1000, schedule="flooding" if spec == LDPC else None)
    np.testing.assert_allclose(why.llr, late.llr, atol=0.01)
    assert why.spectral_radius < 1
    assert tanner.explain(why.evidence.rivals.decoder, frame.llr).verdict == "stuck"


@FAMILIES
def test_oscillating(spec):
    frame, why = first("oscillating", spec)
    late = [run(why, frame, iterations=count, early_stop=False).llr for count in (500, 501, 502)]
    assert np.ptp(late, axis=0).max() > 0.1
    assert why.spectral_radius > 1 and why.equilibrium.m_residual < 1e-6


@FAMILIES
def test_wrong_codeword(spec):
    frame, why = first("wrong codeword", spec)
    other = why.code.encode(why.evidence.wrong_codeword.message)
    ratio = frame.llr @ (frame.sent - other.astype(float))
    assert why.log_likelihood_ratio == pytest.approx(ratio, abs=1e-4)
    assert why.more_likely == (ratio > 0) == ("no decoder could help" in why.summary)


def test_unexplained():
    _, why = first("unexplained", LDPC)
    assert why.summary.startswith("The evidence fits no verdict")
    assert why.spectral_radius is None or why.spectral_radius < 1


def test_converged_does_not_mean_best():
    decoder = tanner.Decoder(HAM, schedule="flooding")
    llr = np.log(19) * (1 - 2.0 * np.array([1, 0, 0, 1, 1, 1, 0]))
    why = tanner.explain(decoder, llr, [1, 0, 0, 0, 1, 1, 0])
    assert (why.verdict, why.more_likely, why.optimal_fails) == ("wrong codeword", False, False)
    assert why.log_likelihood_ratio == pytest.approx(-3 * np.log(19))
    assert "another is more likely by 8.83 nats" in tanner.explain(decoder, llr).summary


def test_a_failure_in_parity_bits_alone_is_explained_too():
    why = tanner.explain(tanner.LDPCCode([[1, 1, 1]]), [1, 1, -1], [0, 0])
    assert (why.verdict, why.wrong_bits.tolist()) == ("stuck", [2])
    assert "a simulation counts no error" in why.summary


def test_an_equally_likely_codeword_is_a_tie():
    code = tanner.LDPCCode([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1]])
    why = tanner.explain(Constant(code), [1, 1, -1, -1], [1])
    assert (why.verdict, why.more_likely, why.optimal_fails) == ("wrong codeword", False, True)


class Constant:
    def __init__(self, code):
        self.code = code

    def decode(self, llr):
        return np.zeros((len(llr), self.code.k), int)


def test_a_users_own_decoder_is_compared_with_exact_bp():
    llr = 3 * (1 - 2.0 * HAM.encode([1, 0, 0, 0]))
    assert tanner.explain(Constant(HAM), llr, [1, 0, 0, 0]).verdict == "arithmetic"
    assert tanner.explain(Constant(HAM), np.abs(llr)).verdict == "converged"


@functools.cache
def trapped():
    """Four wrong bits that share a check in pairs, and have one more check each."""
    h = tanner.code("regular:dv=4,dc=8,n=400").parity_check
    planted = np.zeros((h.shape[0], 4), int)
    for row, columns in enumerate([*itertools.combinations(range(4), 2), *range(4)]):
        planted[20 * row, columns] = 1
    code = tanner.LDPCCode(scipy.sparse.hstack([scipy.sparse.csr_array(planted), h]))
    return code, np.where(np.arange(404) < 4, -20.0, 3.0)


def test_a_trapping_set_is_named_with_its_bits_and_checks():
    code, llr = trapped()
    why = tanner.explain(code, llr, np.zeros(404))
    assert (why.verdict, why.trapping_set, why.errors.kind) == ("stuck", (4, 4), "absorbing set")
    assert (why.wrong_bits.tolist(), why.unsatisfied_checks.tolist()) == ([0, 1, 2, 3], [120, 140, 160, 180])
    assert "(4, 4) absorbing set of bits 0 1 2 3" in why.summary
    assert why.spectral_radius < 1
    assert sorted(tanner.explain(code, llr).suspect_bits) == [0, 1, 2, 3]


def test_a_trap_that_the_cap_on_messages_makes_is_told_apart():
    code, llr = trapped()
    why = tanner.explain(code, np.where(llr < 0, -40.0, 25.0), np.zeros(404))
    assert why.verdict == "stuck" and "With a cap of 600 BP succeeds" in why.summary
    assert why.hessian is None and "clipped" in why.absent["hessian"]


def test_a_trapping_set_is_named_through_bursts_of_errors():
    code, llr = trapped()
    why = tanner.explain(code, np.where(llr < 0, -8.0, 2.0), np.zeros(404))
    assert why.history.wrong_bits[-50:].max() > 100
    assert "keeps returning to the (4, 4) absorbing set of bits 0 1 2 3" in why.summary


def test_erasures_end_in_the_largest_stopping_set():
    code = tanner.code(LDPC)
    frame, h = tanner.frame(code, 0, channel="bec", p=0.55), code.parity_check
    erased = frame.llr == 0
    for _ in range(96):
        erased &= (h @ (erased * 1) == 1) @ h == 0
    why = tanner.explain(code, frame.llr, frame.message)
    assert (why.verdict, why.errors.kind, why.optimal_fails) == ("stuck", "stopping set", True)
    assert why.wrong_bits.tolist() == np.flatnonzero(erased).tolist()


def test_idle_parity_bits_are_no_errors_and_change_no_result():
    code = tanner.code("nr:k=200,n=300")
    frame = tanner.frame(code, 0, ebn0=0)
    why = tanner.explain(code, frame.llr, frame.message)
    whole = tanner.geometry.equilibrium(tanner.geometry.Model.of(code, frame.llr))
    assert why.wrong_bits.max() <= code.transmitted.max()
    np.testing.assert_allclose(why.llr, whole.llr, atol=1e-5)
    assert why.free_energy == pytest.approx(whole.free_energy)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("spec", "noise"),
    [
        pytest.param("nr:k=100,n=1200", {"ebn0": -1}, marks=pytest.mark.slow),
        ("nr:k=200,n=600,rv=3", {"ebn0": 5, "modulation": "16qam", "channel": "rayleigh"}),
        ("lte:k=40,n=60,rv=2", {"ebn0": 2}),
        ("lte:k=104,n=500", {"ebn0": 0, "modulation": "8psk"}),
        *((spec, {"channel": "bec", "p": p}) for spec in (LDPC, TURBO) for p in (0, 0.6, 1)),
        *((spec, {"channel": "bsc", "p": p}) for spec in (LDPC, TURBO) for p in (0.1, 0.5)),
        *((spec, {"ebn0": 60}) for spec in (LDPC, TURBO)),
    ],
)
def test_any_code_on_any_channel(spec, noise, capsys):
    code = tanner.code(spec)
    frame = tanner.frame(code, 1, **noise)
    given = frame.llr.copy()
    why = tanner.explain(code, given, frame.sent)
    assert (why.verdict == "decoded" or "counts no error" in why.summary) == (
        tanner.Decoder(code).decode(frame.llr).message == frame.message
    ).all()
    assert np.array_equal(given, frame.llr) and not np.isnan(why.llr).any() and " nan" not in str(why)
    print_json(why.to_dict())
    assert json.loads(capsys.readouterr().out)["verdict"] == why.verdict


def test_llrs_of_the_opposite_convention_are_pointed_out():
    code = tanner.code(LDPC)
    frame = tanner.frame(code, 0, ebn0=4)
    assert "a positive LLR must mean bit 0" in tanner.explain(code, -frame.llr, frame.message).summary


@pytest.mark.parametrize(
    ("llr", "sent", "cause"),
    [
        ([1.0] * 6, None, "7 values"),
        ([[1.0] * 7] * 2, None, "one frame"),
        ([np.nan] * 7, None, "NaN"),
        ([1.0] * 7, [0, 0, 0], "4 message bits"),
        ([1.0] * 7, [1, 0, 0, 0, 0, 0, 0], "not a codeword"),
        ([1.0] * 7, [1, -1, 1, 1], "zeros and ones"),
    ],
)
def test_bad_input_is_named(llr, sent, cause):
    with pytest.raises(tanner.InputError, match=cause):
        tanner.explain(HAM, llr, sent)


def test_the_figure_shows_the_explanations_own_numbers():
    _, why = first("oscillating", TURBO)
    path, spectrum, bits, _ = style.render(explaining.explanation, why).axes
    drawn = {line.get_label(): line for ax in (path, spectrum) for line in ax.lines}
    assert np.array_equal(drawn["wrong bits"].get_ydata(), why.history.wrong_bits)
    assert np.hypot(*drawn["unstable"].get_data()).max() == pytest.approx(why.spectral_radius)
    assert {int(label.get_text()) for label in bits.get_xticklabels()} == set(why.wrong_bits)
    small = style.render(explaining.against_exact, tanner.explain(HAM, [1, -1, 0.5, 0.2, 1, 0.3, -0.4])).axes[
        0
    ]
    assert [bars.get_label() for bars in small.containers] == ["BP", "corrected BP", "exact MAP"]


def test_the_tally_agrees_with_the_frames():
    decoder = tanner.Decoder(tanner.code(LDPC), "min-sum")
    link = {"modulation": "qpsk", "channel": "rayleigh", "seed": 5}
    curve = tanner.simulate(decoder, ebn0=[6, 30], errors=8, max_frames=5000, jobs=1, **link)
    noisy, clean = tally_verdicts(decoder, curve, jobs=2)
    frames = [tanner.frame(decoder, index, ebn0=6, **link) for index in curve[0].failed_frames]
    verdicts = [tanner.explain(decoder, frame.llr, frame.message).verdict for frame in frames]
    assert noisy.counts == {name: verdicts.count(name) for name in noisy.counts}
    assert sum(noisy.counts.values()) == sum(noisy.causes.values()) == 8
    assert (clean.explained, clean.limit) == (0, None)
    assert "At ebn0 6, of 8 failed frames:" in tally_lines([noisy, clean])
    with pytest.raises(tanner.InputError, match="this curve is of"):
        tally_verdicts(HAM, curve)


def test_the_command_regenerates_a_simulations_frame(cli, tmp_path):
    link = [LDPC, "--ebn0", 6, "--seed", 3, "--modulation", "16qam", "--demapper", "max-log"]
    point = json.loads(cli("simulate", *link, "--errors", 1, "-j", 1, "--explain", "--json").out)["points"][0]
    index, plot = point["failed_frames"][0], tmp_path / "why.svg"
    found = json.loads(cli("explain", *link, "--frame", index, "--json", "--plot", plot).out)
    assert point["verdicts"]["examples"] == {found["verdict"]: index}
    assert b"<svg" in plot.read_bytes()


@pytest.mark.parametrize("form", ["message", "sent"])
def test_the_command_reads_files(cli, tmp_path, form):
    frame, why = first("stuck", TURBO)
    llr, sent = tmp_path / "llr.txt", tmp_path / "sent.txt"
    np.savetxt(llr, [0 * frame.llr, -frame.llr])
    np.savetxt(sent, [getattr(frame, form)] * 2, "%d")
    files = TURBO, "--llr", llr, "--sent", sent, "--flip-sign"
    assert cli("explain", *files, "--frame", 1).out == f"{why}\n"
    assert "holds 2 frames" in cli("explain", *files).err


def test_the_command_averages(cli):
    found = json.loads(cli("explain", "turbo:k=10", "--ebn0", 0, "--average", 3, "--json").out)
    assert (found["fixed_points"], found["form"]) == (3, "local")
    # With two encoders the local form is exact.
    assert found["second_order"]["mean"] == pytest.approx(found["exact"]["mean"])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "give --llr FILE"),
        ("--ebn0 2", "--frame"),
        ("--ebn0 1,2 --frame 0", "one noise level"),
        ("--ebn0 2 --frame 0 --sent x", "--sent needs --llr"),
        ("--ebn0 2 --llr x", "does not go with --llr"),
        ("--ebn0 2 --frame 0 --plot x.doc", ".png"),
    ],
)
def test_a_wrong_command_says_what_to_fix(cli, arguments, cause):
    outcome = cli("explain", LDPC, *arguments.split())
    assert outcome.status == 2 and cause in outcome.err and not outcome.out


@pytest.mark.slow
def test_the_example_shows_all_five_theorems(capsys, tmp_path):
    runpy.run_path(str(Path(__file__).parents[2] / "examples/ikeda.py"))["main"](
        ["--plot", f"{tmp_path}/a.png"]
    )
    printed = capsys.readouterr().out
    assert printed.count("Theorem") == 5 and "order of the error 2.0, and after the correction 3.0" in printed
    assert (tmp_path / "a.png").stat().st_size
