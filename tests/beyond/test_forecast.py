import numpy as np
import pandas as pd
import pytest

from afa_lib import forecast, load_dataset
from afa_lib.beyond.benchmark import trust
from afa_lib.beyond.methods.shrunk_bayes import ShrunkBayes
from afa_lib.beyond.own_table.forecasting import Weights

HEART = load_dataset("heart")


def sparse(share):
    return HEART.X.mask(np.random.default_rng(0).random(HEART.X.shape) >= share)


def test_nothing_is_gained_for_nothing_and_more_for_more():
    gains = forecast(sparse(0.05), HEART.y, [0, 50, 500, 1e6, 1e7], HEART.costs)
    assert list(gains) == ["spend", "gain", "low", "high"] and not gains.iloc[0].any()
    assert (gains.gain.diff()[1:4] > 0).all() and gains.gain[3] == gains.gain[4]
    assert (gains.low <= gains.gain).all() and (gains.gain <= gains.high).all()


def test_it_depends_neither_on_the_currency_nor_on_the_other_budgets():
    alone = forecast(sparse(0.05), HEART.y, [200 * 1024], HEART.costs * 1024).iloc[0, 1:]
    assert forecast(sparse(0.05), HEART.y, [10, 200], HEART.costs).iloc[1, 1:].tolist() == pytest.approx(
        alone.tolist()
    )


def test_a_fuller_table_has_less_to_gain():
    thin, full = (forecast(sparse(share), HEART.y, [300]).gain[0] for share in (0.03, 0.6))
    assert thin > 5 * full


def test_nothing_is_left_to_gain_where_a_known_column_gives_every_label():
    assert forecast(sparse(0.1).assign(answer=HEART.y), HEART.y, [1000]).gain[0] < 0.005


@pytest.mark.parametrize("budgets", [[], [-1], [np.nan], ["much"]])
def test_bad_budgets(budgets):
    with pytest.raises(ValueError, match="budget"):
        forecast(sparse(0.1), HEART.y, budgets)


def test_made_up_cases_follow_their_world():
    rng, labels = np.random.default_rng(0), np.arange(60) % 3
    bayes = ShrunkBayes(rng.integers(0, 3, (60, 2)).astype(float), labels, np.array([True, True]), 3)
    world = bayes.possible_world(rng)
    slots = pd.Series(world.draw(np.full(20_000, 2), bayes.coding, rng).ravel()).value_counts() / 20_000
    assert slots.reindex(range(world.probabilities.shape[1]), fill_value=0).tolist() == pytest.approx(
        world.probabilities[2].tolist(), abs=0.015
    )


def test_the_fit_recovers_the_weights_that_made_the_gains():
    rng, truth = np.random.default_rng(0), Weights(0.4, 0.1, 0.05, 0.02, 0, 0)
    signs = pd.DataFrame(rng.random((6000, 4)), columns=Weights._fields[:4]).assign(
        dataset=np.arange(6000) % 3
    )
    strays = rng.uniform(-2, 2, 6000)  # their mean size is 1, and a tenth lie beyond 1.6 on each side
    fitted = trust.fitted_weights(signs.assign(true=truth.gain(signs) + truth.scale(signs) * strays))
    assert fitted == pytest.approx(truth._replace(low=-1.6, high=1.6), rel=0.1)


def test_a_study_reveals_only_what_is_bought_and_keeps_new_cases_apart():
    def measure(study):
        before, after = study.job.data.X, study.bought(study.job.cells(n=7)).job.data.X
        assert after.equals(study.hidden.where(after.notna())) and not set(before.index) & set(
            study.new_X.index
        )
        yield {"more": after.notna().sum().sum() - before.notna().sum().sum()}

    found = trust.compare_studies(
        HEART, {"free": None, "bounded": 2}, measure=measure, known=0.1, cache=False
    )
    assert found.more.tolist() == [7, 7]
