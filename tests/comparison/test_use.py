import json

import joblib
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from covermap import InputError, compare_models
from covermap.comparison import LOCALISERS, SoleModel, evaluate_comparison
from covermap.utils.state import from_state, to_state


@pytest.fixture(scope="module")
def book(claims):
    return claims(6000, a=lambda X: np.where(X.age < 45, 1, 0.2), b=0.8)


@pytest.mark.parametrize("localiser", LOCALISERS)
def test_a_stored_comparison_answers_a_row_alike_in_any_batch(book, localiser):
    fitted = compare_models(*book.part(slice(None)), loss="tweedie", alpha=0.2, localiser=localiser)
    stored = from_state(json.loads(json.dumps(to_state(fitted), allow_nan=False)))
    X, _, predictions = book.part(slice(300))
    whole = fitted.predict(X, predictions)
    assert whole.expected_winner.notna().any()
    assert_frame_equal(stored.segments, fitted.segments)
    for rows in ([7], [250, 3, 99], [], *([row] for row in range(20, 30))):
        X, _, predictions = book.part(rows)
        found = stored.predict(X[X.columns[::-1]], dict(reversed(predictions.items())))
        assert_frame_equal(found, whole.iloc[rows], check_exact=True)


def test_the_answer_depends_on_neither_cores_nor_currency(book):
    X, y, predictions = book.part(slice(None))
    expected = compare_models(X, y, predictions, loss="tweedie").predict(X, predictions)
    with joblib.parallel_config("sequential"):
        again = compare_models(X, y, predictions, loss="tweedie").predict(X, predictions)
    assert_frame_equal(again, expected, check_exact=True)
    pence = pd.DataFrame(predictions) * 100
    scaled = compare_models(X, y * 100, pence, loss="tweedie").predict(X, pence)
    columns = ["realised_winner", "expected_winner"]
    assert_frame_equal(scaled[columns], expected[columns])


@pytest.mark.filterwarnings("ignore::covermap.CovermapWarning")
@pytest.mark.parametrize("localiser", LOCALISERS)
@pytest.mark.parametrize("case", ["two rows", "no claims", "recoveries", "constant", "no features"])
def test_awkward_books_give_an_answer(book, localiser, case):
    X, y, predictions = book.part(slice(2 if case == "two rows" else 500))
    y = {"no claims": 0 * y, "recoveries": np.where(X.age == 30, -80, y)}.get(case, y)
    X = {"constant": X.assign(age=1, region="a", value=np.nan), "no features": X[[]]}.get(case, X)
    fitted = compare_models(X, y, predictions, loss="tweedie", localiser=localiser)
    result = evaluate_comparison(fitted, X, y, predictions)
    assert result.winners.p_value.between(0, 1).all()
    assert result.winners.routed_prediction.gt(0).all()
    assert case != "no claims" or result.winners.expected_winner.isna().all()


def test_names_stay_text_in_a_notebook(book):
    X, y, predictions = book.part(slice(None))
    rows = X, y, {"<b>a</b>": predictions["a"], "b": predictions["b"]}
    fitted = compare_models(*rows, loss="tweedie")
    for page in (fitted._repr_html_(), evaluate_comparison(fitted, *rows)._repr_html_()):
        assert "&lt;b&gt;a" in page
        assert "<b>" not in page
        assert "no advice on price" in page


def test_with_one_model_every_row_goes_to_the_champion(book):
    X, y, predictions = book.part(slice(100, 700))
    alone = SoleModel("a").predict(X, {"a": predictions["a"]})
    compared = compare_models(X, y, predictions).predict(X, predictions)
    assert alone.dtypes.equals(compared.dtypes)
    assert alone.index.equals(X.index)
    assert alone.expected_winner.isna().all()
    assert np.array_equal(alone.routed_prediction, predictions["a"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"loss": "tweedy"}, "Did you mean 'tweedie'"),
        ({"loss": "gamma"}, "needs outcomes above zero"),
        ({"loss": "tweedie", "power": 3}, "power from 1 to 2"),
        ({"alpha": 1}, "alpha must lie between"),
        ({"score": "ratio"}, "Unknown score"),
        ({"k": 5}, "knn or kernel"),
        ({"localiser": "knn", "bandwidth": 1.0}, "localiser kernel"),
        ({"groups": np.zeros(50)}, "two or more ids"),
        ({"y": np.r_[np.nan, np.ones(49)]}, "y is missing in row 0"),
        ({"y": -np.ones(50), "loss": "poisson"}, "y is negative"),
        ({"predictions": {"a": np.ones(50)}}, "2 to 20 models"),
        ({"predictions": [np.ones(50), np.ones(50)]}, "by name"),
        ({"predictions": {"a": np.ones(50), "b": np.ones(9)}}, "'b' has 9 rows"),
        ({"predictions": {"a": np.ones(50), "b": np.zeros(50)}, "loss": "poisson"}, "'b' is not"),
    ],
)
def test_bad_input_is_refused_by_name(book, change, message):
    arguments = dict(zip(["X", "y", "predictions"], book.part(slice(50)), strict=True))
    with pytest.raises(InputError, match=message):
        compare_models(**arguments | change)


def test_a_price_of_zero_abstains_and_leaves_the_rest_of_its_batch_alone(book):
    X, y, predictions = book.part(slice(None))
    fitted = compare_models(X, y, predictions, loss="tweedie")
    expected = fitted.predict(X, predictions)
    free = (expected.expected_winner == "b").to_numpy() & (X.age == 60).to_numpy()
    found = fitted.predict(X, predictions | {"b": np.where(free, 0, predictions["b"])})
    assert set(found.routed_model[free]) == {"a"}
    assert found.loc[free, ["realised_winner", "expected_winner"]].isna().all(axis=None)
    assert_frame_equal(found[~free], expected[~free])


def test_predict_needs_every_model_and_feature(book):
    X, y, predictions = book.part(slice(600))
    fitted = compare_models(X, y, predictions)
    with pytest.raises(InputError, match=r"No predictions for \['b'\]"):
        fitted.predict(X, {"a": predictions["a"], "c": predictions["b"]})
    with pytest.raises(InputError, match="Missing feature column: 'age'"):
        fitted.predict(X.drop(columns="age"), predictions)
