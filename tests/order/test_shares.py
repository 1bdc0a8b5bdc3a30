import numpy as np
import pytest

from tree2str.order.cases import Evidence
from tree2str.order.shares import estimate_shares


def shares_of(first, reliability):
    first = np.array(first, bool)
    evidence = Evidence(first, np.broadcast_to(reliability, first.shape).astype(float))
    return estimate_shares(np.zeros(len(first), int), 1, evidence)


def test_sure_links_give_jeffreys_interval():
    """These are the quantiles of Beta(7.5, 3.5)."""
    found = shares_of([1] * 7 + [0] * 3, 1.0)
    assert np.ravel(found[:3]) == pytest.approx([0.6932, 0.3942, 0.9073], abs=1e-3)


@pytest.mark.parametrize("truth", [0.0, 0.1, 0.5, 0.7, 1.0])
def test_wrong_links_do_not_pull_the_share_toward_a_half(truth):
    random, groups, size = np.random.default_rng(0), 200, 300
    reliability = random.uniform(0.6, 1, groups * size)
    right = random.random(groups * size) < reliability
    first = random.random(groups * size) < np.where(right, truth, 0.5)
    found = estimate_shares(np.arange(groups * size) % groups, groups, Evidence(first, reliability))
    assert found.first.mean() == pytest.approx(truth, abs=0.02)
    assert np.mean((found.low - 0.002 <= truth) & (truth <= found.high + 0.002)) > 0.92


def test_cases_that_show_nothing_widen_the_interval_and_mark_the_figure():
    whole, part = shares_of([1] * 30, 1.0), shares_of([1] * 600, [1.0] * 30 + [0.0] * 570)
    assert part.first == pytest.approx(whole.first) and part.low < whole.low - 0.1
    assert (part.counts, part.coverage, part.thin, whole.thin) == (30, 0.05, True, False)
    assert shares_of([1] * 5, 1.0).thin and np.isnan(shares_of([1], 0.0).first)
