import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from covermap import InputError
from covermap.features.bands import bands_of, quantile_bands
from covermap.features.encoding import as_features
from covermap.features.rule_search import find_rules
from covermap.utils.arrays import as_floats
from covermap.utils.folds import as_clusters, split
from covermap.utils.state import from_state, to_state


def test_a_change_of_unit_moves_no_row_to_another_bin():
    years = np.where(np.arange(5000) % 3, 1, np.random.default_rng(0).random(5000).round(3))
    in_years, in_days = (as_features(pd.DataFrame({"e": years * k})).bins for k in (1, 365.25))
    np.testing.assert_array_equal(in_years, in_days)


def test_a_code_is_one_level_however_it_was_read():
    encoder = as_features(pd.DataFrame({"zone": pd.Categorical([7, 7, 8])})).encoder
    read = [[7, 8], [7.0, 8.0], ["7", "8"]]
    assert [encoder.encode(pd.DataFrame({"zone": v})).bins[:, 0].tolist() for v in read] == [
        [1, 2]
    ] * 3


def test_a_stored_encoder_equals_its_original():
    X = as_features(pd.DataFrame({"age": [20, 30, None], "sex": ["m", None, "f"]}))
    stored = from_state(json.loads(json.dumps(to_state(X.encoder), allow_nan=False)))
    assert as_features(X, stored) is X


def test_a_series_in_another_order_is_refused():
    with pytest.raises(InputError, match="another order"):
        as_floats("y", pd.Series([1.0, 2.0], index=[1, 0]), pd.RangeIndex(2))


def test_rows_with_one_id_stay_together_and_missing_ids_do_not():
    ids = [*np.repeat(np.arange(50), 3), *[None] * 40]
    part = split(as_clusters(ids, pd.RangeIndex(190)), [1, 1], seed=0)
    assert (part[:150].reshape(50, 3).std(axis=1) == 0).all()
    assert set(part[150:]) == {0, 1}


@settings(derandomize=True, max_examples=50, deadline=None, database=None)
@given(st.lists(st.sampled_from([0, 1, 1.5, 2, 3, 7, 1e6, np.inf]), min_size=1, max_size=60))
def test_tied_values_share_a_band_and_bands_rise(values):
    values = np.sort(np.array(values, float))
    codes = quantile_bands(values).codes
    assert (np.diff(codes) >= 0).all()
    assert (np.diff(codes)[values[1:] == values[:-1]] == 0).all()


def test_band_labels_are_true_of_their_rows():
    age = np.random.default_rng(0).integers(18, 90, 3000)
    bands = bands_of(as_features(pd.DataFrame({"age": age})), "age")
    low, high = map(float, bands.labels[3].split(" to < "))
    np.testing.assert_array_equal(bands.codes == 3, (low <= age) & (age < high))


def test_the_search_names_a_planted_rule_in_plain_terms():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(18, 80, 8000), "sex": rng.choice(["f", "m"], 8000)})
    gain = rng.normal(size=8000) + 2 * ((X.age < 27) & (X.sex == "m")).to_numpy()
    assert str(find_rules(as_features(X), gain, np.ones(8000))[0]) == "age < 27 and sex = m"
