"""The alarms keep their level however often they are looked at."""

import numpy as np
import pytest
from scipy import stats

from covermap.stats.e_values import too_high, too_many


def test_each_has_a_mean_of_one_where_nothing_has_changed():
    events, z = np.arange(201.0), np.linspace(-12, 12, 4_001)
    e = np.exp(too_many(events, np.full(201, 10.0), np.full(201, 200.0)))
    assert stats.binom.pmf(events, 200, 0.05) @ e == pytest.approx(1)
    e = np.exp(too_high(2 * z, np.full(len(z), 4.0)))
    assert np.trapezoid(stats.norm.pdf(z) * e, z) == pytest.approx(1)


def test_twelve_looks_raise_few_false_alarms_and_find_a_real_rise():
    random = np.random.default_rng(0)
    n = np.broadcast_to(500.0 * np.arange(1, 13), (2_000, 12))

    def alarms(chance):
        events = random.binomial(500, chance, n.shape).cumsum(axis=1)
        return np.mean(too_many(events, 0.05 * n, n).max(axis=1) >= np.log(20))

    assert alarms(0.05) <= 0.05
    assert alarms(0.07) > 0.95
