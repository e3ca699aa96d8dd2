import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from combgym.experiments import statistics, summaries
from combgym.reporting.tables import number


@pytest.mark.parametrize("level", [0.5, 0.95])
def test_the_interval_on_a_mean_is_students(level):
    values = np.random.default_rng(0).exponential(size=7)
    expected = stats.ttest_1samp(values, 0).confidence_interval(level)
    assert statistics.mean_interval(values, level) == pytest.approx((values.mean(), *expected))


@pytest.mark.parametrize(("count", "n"), [(0, 10), (3, 750), (5, 5)])
def test_the_interval_on_a_rate_is_clopper_and_pearsons(count, n):
    low, high = statistics.rate_interval(count, n, 0.9)
    assert stats.binom.sf(count - 1, n, low) == pytest.approx(0.05) if count else low == 0
    assert stats.binom.cdf(count, n, high) == pytest.approx(0.05) if count < n else high == 1


def test_the_bootstrap_agrees_with_student_on_many_seeds():
    values = np.random.default_rng(0).exponential(size=400)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    # A quarter of a standard error is about five times the noise of resampling.
    assert statistics.bootstrap_interval(values) == pytest.approx(
        tuple(expected), abs=stats.sem(values) / 4
    )


def test_the_bootstrap_keeps_its_level_on_eight_seeds():
    samples = np.random.default_rng(0).normal(size=(1500, 8))
    covered = [low < 0 < high for low, high in map(statistics.bootstrap_interval, samples)]
    # Four standard errors are 0.023. The plain percentile interval covers only 0.88.
    assert np.mean(covered) == pytest.approx(0.95, abs=0.023)


@given(st.lists(st.integers(1, 20), min_size=1, max_size=12), st.sampled_from([0.1, 0.5, 0.9, 1]))
def test_a_quantile_is_given_only_if_the_budget_cannot_have_changed_it(times, share):
    times = np.array(times, float)
    found = statistics.censored_quantile(np.minimum(times, 10), times > 10, share)
    short, long = (np.quantile(np.where(times > 10, late, times), share) for late in (11, 1e6))
    assert np.isnan(found) if short != long else found == short


def stopping_times(**agents):
    rows = [
        {"agent": name, "seed": seed, "rounds": min(time, 100), "stopped": time <= 100}
        for name, times in agents.items()
        for seed, time in enumerate(times)
    ]
    return pd.DataFrame(rows).assign(correct=lambda frame: frame.seed > 0)


def test_censored_runs_are_never_averaged_in():
    final = stopping_times(quick=[10, 20, 30, 40, 50], slow=[500, 20, 30, 40, 500])
    quick, slow = summaries.summarize(final, "rounds", 0.95).itertuples()
    assert (quick.mean, quick.censored, quick.errors) == (30, 0, 1)
    assert (slow.mean_at_least, slow.censored, slow.median, slow.errors) == (58, 2, 40, 0)
    assert np.isnan([slow.mean, slow.low, slow.high, slow.q75, slow.max]).all()
    [pair] = summaries.paired_differences(final, "rounds", None, 0.95).itertuples()
    assert pair.censored == 2
    assert np.isnan(pair.difference)


def test_differences_pair_by_seed_even_if_a_run_is_missing():
    times = [5, 90, 20, 70, 40, 60, 10]
    final = stopping_times(a=times, b=[time + 1 for time in times]).drop(index=1)
    [pair] = summaries.paired_differences(final, "rounds", None, 0.95).itertuples(index=False)
    assert pair == ("b", "a", 6, 0, 1, 1, 1)


def test_few_seeds_give_no_interval():
    final = stopping_times(a=[1, 2, 3, 4], b=[5, 6, 7, 9], c=[3])
    assert summaries.paired_differences(final, "rounds", "a", 0.95).low.isna().all()
    assert summaries.summarize(final, "rounds", 0.95).low.isna().tolist() == [False, False, True]


def test_numbers_have_three_significant_digits():
    values = (12345.6, 99.44, 0.012345, 0, -1e-13, np.nan)
    assert [number(value) for value in values] == ["12,346", "99.4", "0.0123", "0", "0", "–"]
