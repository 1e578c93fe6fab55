import pytest

from tanner import Ensemble, InputError, design, threshold


@pytest.mark.parametrize(
    ("max_degree", "best_known"),
    [
        pytest.param(4, 0.9114, marks=pytest.mark.slow),
        (8, 0.9497),
        pytest.param(20, 0.9669, marks=pytest.mark.slow),
    ],
)
def test_the_best_known_distributions_are_matched(max_degree, best_known):
    best = design(1 / 2, max_degree)
    assert best.limits.bp >= best_known
    assert best.ensemble.rate == pytest.approx(0.5, abs=1e-9)
    assert max(best.ensemble.variable_edges) <= max_degree


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "max_degree", "channel"),
    [(0.1, 30, "awgn"), (0.9, 12, "bsc"), (0.5, 200, "bec"), (2 / 3, 15, "rayleigh")],
)
def test_other_rates_and_channels_beat_a_design_for_another_channel(rate, max_degree, channel):
    limits = design(rate, max_degree, channel).limits
    assert limits.rate == pytest.approx(rate, abs=1e-9)
    made_for_another = design(rate, min(max_degree, 20), "awgn" if channel == "bec" else "bec").ensemble
    assert threshold(made_for_another, channel).bp < limits.bp < limits.shannon


def test_low_floor_limits_the_bits_of_degree_two():
    best = design(0.8, 6, "bec", low_floor=True)
    assert best.ensemble.variable_nodes[2] == pytest.approx(0.2, abs=1e-5)
    assert best.ensemble.variable_nodes[2] <= 0.2 + 1e-9
    assert best.limits.bp > threshold(Ensemble.regular(3, 15), "bec").bp


def test_one_allowed_degree_is_a_regular_ensemble():
    assert design(0.5, 3, "bec", min_degree=3).ensemble == Ensemble.regular(3, 6)


@pytest.mark.parametrize("arguments", [(0,), (1,), (-0.5,), (0.5, 2), (0.5, 10**6), (0.5, 4.5), ("half",)])
def test_bad_requests_are_refused(arguments):
    with pytest.raises(InputError):
        design(*arguments)
