from math import comb

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loopd.learn.stats.shares import Share, chance_of_change, chance_of_rise

shares = st.integers(1, 60).flatmap(lambda n: st.builds(Share, st.integers(0, n), st.just(n)))


@given(shares, shares)
def test_a_rise_has_the_hypergeometric_tail(now, before):
    hits = now.hits + before.hits
    ways = sum(comb(now.runs, k) * comb(before.runs, hits - k) for k in range(now.hits, hits + 1))
    exact = ways / comb(now.runs + before.runs, hits) if now.rate > before.rate else 1
    assert chance_of_rise(now, before) == pytest.approx(exact)


def test_a_million_runs_can_be_compared():
    before = Share(400_000, 500_000)
    assert chance_of_change(Share(399_216, 500_000), before) == pytest.approx(0.05, abs=0.002)
    assert chance_of_change(Share(100_000, 500_000), before) == 0


def test_no_runs_are_no_evidence():
    assert chance_of_change(Share(9, 9), Share()) == chance_of_change(Share(), Share(9, 9)) == 1
