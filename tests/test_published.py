"""The quick points of the published LDPC curves. `python -m benchmarks.published` runs the rest."""

import pytest

from benchmarks.published import label, measure, published_rows


@pytest.mark.slow
@pytest.mark.usefixtures("reference_data")
@pytest.mark.parametrize("code", ["WIMAX", "MACKAY", "10GBPS", "dvbs2"])
def test_published_error_rates(code):
    rows = [row for row in published_rows() if row["code"].startswith(code) and float(row["fer"]) > 2e-3]
    chances = {label(row): measure(row, errors=100)[1] for row in rows}
    assert len(chances) > 2
    assert min(chances.values()) > 0.01 / len(chances), chances
