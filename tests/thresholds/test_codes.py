"""The ensemble that each kind of code is given."""

import numpy as np
import pytest
from scipy import sparse

import tanner
from tanner import Ensemble, InputError, LDPCCode, threshold
from tanner.codes.ensembles import CoupledEnsemble, ProtographEnsemble, TurboEnsemble
from tanner.formats.specs import FAMILIES
from tanner.thresholds.channels import BEC
from tanner.thresholds.subjects import subject_of
from tanner.thresholds.turbo_sampling import lowest_fixed_point

REGULAR_BEC = 0.42943981


@pytest.fixture(scope="module")
def h():
    return tanner.code("regular:dv=3,dc=6,n=600,seed=1").parity_check


@pytest.mark.parametrize("channel", ["bec", pytest.param("awgn", marks=pytest.mark.slow)])
@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_has_a_threshold(family, channel):
    limits = threshold(code := tanner.code(f"{family}:{FAMILIES[family].example}"), channel)
    assert limits.rate == code.rate
    assert limits.design_rate == pytest.approx(code.rate, abs=0.01)
    assert 0.7 * limits.shannon < limits.bp <= (limits.map_upper or limits.shannon) <= limits.shannon


def test_a_standard_code_gets_its_protograph():
    limits = threshold(tanner.code("ar4ja:k=1024,rate=1/2"))
    assert limits.bp == pytest.approx(0.93063, abs=5e-5)
    assert "protograph, with 512 punctured bits" in limits.ensemble


def test_repetition_is_a_better_channel():
    once = tanner.code("wifi:n=648,rate=1/2")
    twice = LDPCCode(once.parity_check, transmitted=np.tile(np.arange(648), 2))
    assert threshold(twice).bp_ebn0 == pytest.approx(threshold(once).bp_ebn0, abs=1e-4)
    assert threshold(twice, "bec").bp == pytest.approx(threshold(once, "bec").bp ** 0.5)


def test_a_share_of_a_block_may_be_punctured_or_known():
    whole = tanner.code("protograph:base=111111/111111/111111,z=100")
    shares = np.arange(600) % 100
    punctured = threshold(LDPCCode(whole.parity_check, np.flatnonzero(shares < 10)), "bec")
    assert 0.1 + 0.9 * punctured.bp == pytest.approx(REGULAR_BEC)
    shortened = threshold(LDPCCode(whole.parity_check, known=np.flatnonzero(shares < 10)), "bec")
    assert 0.9 * shortened.bp == pytest.approx(REGULAR_BEC)


@pytest.mark.parametrize("spec", ["nr:k=100,n=1200", "nr:k=960,n=1000", "nr:k=600,n=2000,rv=2"])
def test_5g_with_fillers_repetition_and_puncturing(spec):
    limits = threshold(tanner.code(spec))
    assert limits.design_rate == pytest.approx(limits.rate)
    assert limits.shannon_ebn0 < limits.map_upper_ebn0 < limits.bp_ebn0 < limits.shannon_ebn0 + 0.7


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["nr:k=8000,n=30000", "dvbs2:n=16200,rate=2/3"])
def test_standard_codes_decode_just_above_their_thresholds(spec):
    at = threshold(code := tanner.code(spec)).bp_ebn0
    curve = tanner.simulate(
        tanner.Decoder(code, iterations=100), ebn0=[at - 0.2, at + 0.35], frames=16, jobs=1
    )
    assert curve[0].fer > 0.9
    assert curve[1].fer < 0.1


def test_a_retransmission_that_cannot_decode_alone_has_no_threshold():
    with pytest.raises(InputError, match="no threshold"):
        threshold(tanner.code("nr:k=1000,n=1500,rv=1"))


def test_a_matrix_without_circulants_gets_its_degrees(h):
    limits = threshold(LDPCCode(h), "bec")
    assert limits.bp == pytest.approx(REGULAR_BEC)
    assert "regular:dv=3,dc=6" in limits.ensemble


def test_bits_of_degree_one_keep_their_own_checks(h):
    """Each bit gains a check that copies it, which sends it twice."""
    copies = sparse.eye_array(600, dtype=np.uint8)
    extended = sparse.block_array([[h, None], [copies, copies]])
    assert threshold(LDPCCode(extended), "bec").bp == pytest.approx(REGULAR_BEC**0.5)
    assert threshold(LDPCCode(extended, np.arange(600, 1200)), "bec").bp == pytest.approx(REGULAR_BEC)


def test_the_end_of_a_staircase_is_not_an_error_floor(h):
    staircase = sparse.eye_array(300, dtype=np.uint8) + sparse.eye_array(300, k=-1, dtype=np.uint8)
    limits = threshold(LDPCCode(sparse.hstack([h, staircase])), "bec")
    assert limits.bp == pytest.approx(threshold(ProtographEnsemble([[3, 3, 2]]), "bec").bp, abs=1e-3)


def test_dependent_checks_give_two_rates_and_no_map_bound(h):
    limits = threshold(LDPCCode(sparse.vstack([h, h[:60] + h[60:120] - 2 * h[:60] * h[60:120]])))
    assert (limits.rate, limits.design_rate) == pytest.approx((0.5, 0.4))
    assert limits.map_upper is None
    assert "dependent checks" in limits.map_reason


def test_a_drawn_chain_keeps_its_ensemble():
    drawn = threshold(tanner.code("coupled:dv=3,dc=6,L=4,w=3,n=1800"), "bec")
    assert drawn.bp == threshold(CoupledEnsemble(3, 6, 4, 3), "bec").bp


def test_users_matrix_files(reference_data):
    for path in sorted((reference_data / "matrices").iterdir()):
        if path.name.startswith("GSM"):
            with pytest.raises(InputError, match="degree 1"):
                threshold(tanner.code(path), "bec")
        else:
            limits = threshold(tanner.code(path), "bec")
            assert 0.7 * limits.shannon < limits.bp < limits.shannon
    mackay = tanner.code(reference_data / "matrices/MACKAY_504_1008.alist")
    assert threshold(mackay).bp == threshold(Ensemble.regular(3, 6)).bp


def test_a_turbo_code_gets_its_constituents_and_puncturing():
    limits = threshold(tanner.code("lte:k=40"), "bec")
    assert (limits.rate, limits.design_rate, limits.bp) == pytest.approx(
        (40 / 132, 1 / 3, 0.636899), abs=1e-6
    )
    alternate = TurboEnsemble(0o13, 0o15, [[1, 1], [1, 0], [0, 1]])
    assert threshold(tanner.code("turbo:k=400,rate=1/2"), "bec").bp == threshold(alternate, "bec").bp


def test_turbo_repetition_and_random_puncturing():
    assert threshold(TurboEnsemble(7, 5, [[2], [2], [2]]), "bec").bp == pytest.approx(0.64283**0.5, abs=1e-5)
    thinned = threshold(TurboEnsemble(7, 5, [[0.8], [0.8], [0.8]]), "bec")
    assert 0.2 + 0.8 * np.array([thinned.bp, thinned.map_upper]) == pytest.approx(
        [0.64283, 0.65539], abs=1e-5
    )


@pytest.mark.kernels
@pytest.mark.parametrize(
    "spec",
    [
        "turbo:k=400,feedback=7,forward=5,puncture=10/11/01",
        pytest.param("turbo:k=1800,rate=9/10", marks=pytest.mark.slow),
        pytest.param("lte:k=1024,n=2500,rv=3", marks=pytest.mark.slow),
        pytest.param("ccsds-turbo:k=1784,rate=1/4", marks=pytest.mark.slow),
    ],
)
def test_sampling_agrees_with_the_exact_turbo_threshold(spec):
    estimate = lowest_fixed_point(subject_of(code := tanner.code(spec)).model, BEC, seed=1)
    assert abs(estimate.noise - threshold(code, "bec").bp) < 2 * estimate.error < 0.005


def test_turbo_limits_that_do_not_apply():
    with pytest.raises(InputError, match="no threshold"):
        threshold(tanner.code("lte:k=1024,n=1500,rv=2"))
    with pytest.raises(InputError, match="bounds"):
        threshold(TurboEnsemble(), bounds=True)
    with pytest.raises(InputError, match="EXIT"):
        tanner.gexit(TurboEnsemble())
