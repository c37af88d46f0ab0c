import numpy as np
import pytest
from laws import planted_fault

from covermap import assess_coverage


@pytest.mark.parametrize("repeats", [1, 4])
def test_false_alarms_are_rare(repeats):
    found = [assess_coverage(**planted_fault(1200, seed, 0.9, repeats)[0]) for seed in range(60)]
    alarms = np.sum([(a.p_value < 0.05, a.p_under < 0.05, a.flagged.any()) for a in found], axis=0)
    assert alarms.max() <= 5


def test_young_men_at_70_percent_are_detected_in_2000_rows():
    found = [assess_coverage(**planted_fault(2000, seed, 0.7)[0]) for seed in range(40)]
    assert sum(a.verdict == "under-covered" for a in found) >= 34


def test_the_segment_is_named_with_its_size_and_bounds():
    case, young_men = planted_fault(20_000, 0, 0.7)
    a = assess_coverage(**case, exposure=case["X"]["exposure"])
    (segment,) = a.segments.itertuples()
    np.testing.assert_array_equal(a.flagged, young_men)
    assert (segment.rule, segment.n) == ("age < 27 and male = 1", young_men.sum())
    assert segment.coverage_low < 0.7 < segment.coverage_high
    assert segment.coverage + segment.miss_below + segment.miss_above == pytest.approx(1)
    assert segment.description.endswith(f"{young_men.sum():,} policies, 5% of exposure")
    assert a.worst_slab_coverage < 0.85


def test_400_rows_are_insufficient_evidence():
    a = assess_coverage(**planted_fault(400, 0, 0.9)[0])
    assert a.verdict == "insufficient evidence"
    assert a.detectable_shortfall > 0.15
    assert "Rely on the coverage tables" in repr(a)


def test_repeated_rows_add_no_evidence():
    once, four_times = (
        assess_coverage(**planted_fault(n, 0, 0.9, n // 900)[0]) for n in (900, 3600)
    )
    assert four_times.detectable_shortfall == pytest.approx(once.detectable_shortfall, rel=0.01)
    assert four_times.cvi < 0.02


def test_a_significant_but_slight_shortfall_is_not_material():
    case = planted_fault(100_000, 0, 0.9)[0]
    a = assess_coverage(**case | {"X": case["X"][["age"]], "y": case["y"] * 1.02})
    assert a.p_under < 0.001
    assert a.verdict == "no material under-coverage found"


def test_over_coverage_fails_only_the_two_sided_test():
    case = planted_fault(3000, 0, 0.9)[0]
    a = assess_coverage(**case | {"y": case["y"] * 0.8})
    assert a.p_value < 1e-6
    assert a.p_under > 0.5
