import itertools

import numpy as np
import pytest
from scipy.stats import chi2_contingency, dirichlet_multinomial, entropy

from afa_lib.beyond.methods.shortlist import Shortlist
from afa_lib.fast_paths import SlowPathWarning
from afa_lib.kapoor import (
    RSFL,
    SFL,
    BiasedRobin,
    Greedy,
    Ledger,
    Posterior,
    RoundRobin,
    TooLargeError,
    as_policy,
    conditional_entropy,
    depth1_loss,
    lookahead,
    lookahead_losses,
    losses,
)

POLICIES = ["round_robin", "biased_robin", "greedy", "sfl", "rsfl", "recommended"]


def some_posterior(seed, sizes=(2, 4, 1, 3), classes=2):
    rng = np.random.default_rng(seed)
    codes = np.column_stack([rng.integers(size, size=7) for size in sizes])
    return Posterior.uniform(sizes, rng.dirichlet([9] * classes)).counted(
        codes, rng.integers(classes, size=7)
    )


def play(policy, ledger, value=lambda probe: 0):
    while (probe := ledger.choose(policy)) is not None:
        ledger.record(probe, value(probe))
    return [purchase[:2] for purchase in ledger.history]


def test_the_papers_dirichlet_example():
    start = Posterior.uniform({"X": ["+", "-"]}, {"+": 1, "-": 1})
    after = start.updated(("X", "+"), "+", times=29).updated(("X", "+"), "-", times=14)
    assert after.dirichlet(("X", "+")).tolist() == [30, 15]
    assert after.mean("X")[0, 0] == pytest.approx(2 / 3)
    assert (after.observations(("X", "+")), start.observations(("X", "+"))) == (43, 0)


def test_both_losses_by_hand():
    posterior = Posterior.uniform([2, 2], [0.5, 0.5]).updated((0, 0), 0, times=2)  # 3/4, 1/4 against 1/2, 1/2
    bits = 5 / 8 * entropy([3, 2], base=2) + 3 / 8 * entropy([1, 2], base=2)
    assert conditional_entropy(posterior, 0) == pytest.approx(bits)
    assert (depth1_loss(posterior), depth1_loss(posterior, 1)) == (3 / 8, 1 / 2)
    assert depth1_loss(posterior, loss_matrix=[[0, 2], [1, 0]]) == 1 / 2


@pytest.mark.parametrize("own_loss", [False, True])
@pytest.mark.parametrize("seed", range(6))
def test_the_lookahead_equals_plain_enumeration(seed, own_loss):
    classes, purchases = 2 + seed % 2, [6, 4, 2, 1 + seed]
    posterior = some_posterior(seed, classes=classes)
    penalties = np.random.default_rng(seed).uniform(1, 3, (classes, classes)) * (1 - np.eye(classes))
    fast = lookahead_losses(posterior, purchases, loss_matrix=penalties, own_loss=own_loss)
    for probe in itertools.product(posterior.features, posterior.classes):
        draws, alpha, expected = purchases[probe[0]], posterior.dirichlet(probe), 0.0
        for values in itertools.combinations_with_replacement(range(len(alpha)), draws):
            after = posterior
            for value in values:
                after = after.updated(probe, value)
            chance = dirichlet_multinomial.pmf(np.bincount(values, minlength=len(alpha)), alpha, draws)
            expected += chance * depth1_loss(after, probe[0] if own_loss else None, loss_matrix=penalties)
        assert fast[probe] == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("own_loss", [False, True])
@pytest.mark.parametrize("loss", [conditional_entropy, depth1_loss])
@pytest.mark.parametrize("seed", range(4))
def test_the_kernel_equals_plain_equation_6(seed, loss, own_loss, monkeypatch):
    classes, purchases = 2 + seed % 2, np.array([25, 4, 2, seed])
    penalties = np.random.default_rng(seed).uniform(1, 1 + seed // 2, (classes,) * 2) * (1 - np.eye(classes))
    problem = some_posterior(seed, classes=classes), purchases, loss, penalties, own_loss
    plain = lookahead.enumerated(*problem)
    monkeypatch.setattr(lookahead, "dirichlet_multinomial", None)  # so that only the kernel can answer
    assert lookahead.equation_6(*problem) == pytest.approx(plain, abs=1e-12, nan_ok=True)


def test_a_loss_may_score_one_feature_or_all_the_beliefs():
    start = Posterior.uniform([2, 2], [0.5, 0.5]).updated((0, 0), 0, times=2)

    def first_mean(posterior, feature):
        return posterior.mean(feature)[0, 0]

    def both_means(posterior):
        return first_mean(posterior, 0) + first_mean(posterior, 1)

    # A mean's expectation never moves. But feature 1's falls to 1/3 or rises to 2/3, both under 3/4.
    assert lookahead_losses(start, 1, loss=both_means) == pytest.approx(np.full((2, 2), 5 / 4))
    assert lookahead_losses(start, 1, loss=first_mean) == pytest.approx(np.full((2, 2), 1 / 2))
    assert lookahead_losses(start, 1, loss=first_mean, own_loss=True)[:, 0] == pytest.approx([3 / 4, 1 / 2])


@pytest.mark.parametrize("kind", [Greedy, SFL, RSFL, BiasedRobin])
@pytest.mark.parametrize("loss", [conditional_entropy, depth1_loss])
def test_a_copy_of_a_loss_buys_what_the_original_does(kind, loss):
    def copied(posterior, feature, loss_matrix=None):
        return loss(posterior, feature, **({"loss_matrix": loss_matrix} if loss is depth1_loss else {}))

    def bought(policy):
        ledger = Ledger(some_posterior(1, (2, 3, 2)), 6, 1, loss_matrix=[[0, 3], [1, 0]], seed=0)
        return play(policy, ledger, lambda probe: probe.label)

    assert bought(kind(loss=copied)) == bought(kind(loss=loss))
    if loss is (conditional_entropy if kind is BiasedRobin else depth1_loss):
        assert bought(kind()) == bought(kind(loss=loss))


def test_biased_robin_follows_the_loss_that_it_is_given():
    for sign, features in [(-1, [0, 0, 0, 0]), (1, [0, 1, 2, 3])]:
        policy = BiasedRobin(loss=lambda posterior, sign=sign: sign * posterior.flat.sum())
        assert [feature for feature, _ in play(policy, Ledger(some_posterior(0), 4, 1))] == features


@pytest.mark.parametrize("in_place", [False, True])
def test_an_edit_of_equation_10_is_what_runs(in_place, monkeypatch):
    def edited(posterior, feature=None, *, loss_matrix=None):
        return float(posterior.flat.sum())

    state = Ledger(some_posterior(0), 5, 1).state()
    Greedy().scores(state)
    if in_place:
        monkeypatch.setattr(depth1_loss, "__code__", edited.__code__)
    else:
        monkeypatch.setattr(losses, "depth1_loss", edited)
    with pytest.warns(SlowPathWarning, match="depth1_loss .* To make it quick"):
        assert Greedy().scores(state) == pytest.approx(state.posterior.flat.sum() + 1)


@pytest.mark.parametrize("kind", [Greedy, BiasedRobin])
@pytest.mark.parametrize("answer", [None, np.nan, [0.5, 0.5]])
def test_a_loss_that_gives_no_number_is_refused(kind, answer):
    with pytest.raises(ValueError, match="one finite number"):
        play(kind(loss=lambda posterior, feature: answer), Ledger(some_posterior(0), 3, 1))


def test_the_longest_lookahead_does_not_overflow():
    posterior = Posterior.uniform([2], [0.5, 0.5]).updated((0, 0), 0, times=10**6)
    assert lookahead_losses(posterior, 1000)[0] == pytest.approx([0.25, 0.25], abs=1e-3)


def test_too_deep_a_lookahead_is_refused_and_the_default_shrinks():
    ledger = Ledger(Posterior.uniform([30, 2], [0.5, 0.5]), 100, 1)
    with pytest.raises(TooLargeError, match="outcomes, and the limit is .*Lower depth"):
        ledger.choose(SFL(depth=25))
    assert ledger.choose(SFL()) in ledger.probes


def test_the_lookahead_is_as_many_purchases_as_depth_or_the_budget_pays_for():
    posterior = some_posterior(0)
    for depth, budget, purchases in [(0.6, 5, [6, 3, 1, 1]), (5, 0.7, [7, 3, 1, 1])]:
        state = Ledger(posterior, budget, 1, costs=[0.1, 0.2, 0.4, 0.7]).state()
        assert SFL(depth=depth).scores(state) == pytest.approx(lookahead_losses(posterior, purchases).ravel())
    assert Greedy().scores(state) == pytest.approx(lookahead_losses(posterior, 1).ravel())


def test_round_robin_buys_whole_rows_in_proportion_to_the_classes():
    probes = play(RoundRobin(), Ledger(Posterior.uniform([2, 2, 2], [0.8, 0.2]), 900, 1, seed=0))
    features, labels = np.array(probes).reshape(300, 3, 2).T
    assert (features.T == [0, 1, 2]).all() and (labels == labels[0]).all()
    assert labels.mean() == pytest.approx(0.2, abs=0.07)


def test_biased_robin_stays_only_while_the_entropy_falls():
    ledger = Ledger(Posterior.uniform([1, 2, 2], [0.5, 0.5]), 30, 1, seed=0)
    features = [
        feature for feature, _ in play(BiasedRobin(), ledger, lambda probe: probe.label * probe.feature)
    ]
    assert features == [0] + [1] * 29


def test_rsfl_draws_the_best_k_by_equation_7():
    state = Ledger(some_posterior(1), 10, 2, seed=0).state()
    policy = RSFL(k=3, tau=0.01, own_loss=True)
    scores = policy.scores(state)
    weights = np.exp(-scores / 0.01) * (scores <= np.sort(scores)[2])
    assert policy.probabilities(state) == pytest.approx(weights / weights.sum())
    drawn = np.bincount([state.probes.index(policy(state)) for _ in range(1000)], minlength=len(scores))
    assert drawn / 1000 == pytest.approx(weights / weights.sum(), abs=0.05)
    assert (RSFL().probabilities(state) > 0).sum() == 2 * 2


def test_ties_go_to_the_first_pair_or_to_any():
    ledger = Ledger(Posterior.uniform([2, 2], [0.5, 0.5]), 5, 1, seed=0)
    assert {ledger.choose(SFL(ties="first")) for _ in range(40)} == {(0, 0)}
    assert {ledger.choose(SFL()) for _ in range(40)} == set(ledger.probes)


def test_ties_go_to_the_last_pair():
    ledger = Ledger(Posterior.uniform([2, 2], [0.5, 0.5]), 5, 1, seed=0)
    assert ledger.choose(SFL(ties="last")) == ledger.choose(Greedy(ties="last")) == (1, 1)
    assert RSFL(k=3, ties="last").probabilities(ledger.state()) == pytest.approx([0, 1 / 3, 1 / 3, 1 / 3])


@pytest.mark.parametrize("name", [name for name in POLICIES if name != "recommended"])
def test_a_policy_chooses_alike_under_any_budget_beyond_its_horizon(name):
    policy, runs = as_policy(name), []
    for budget in (40, 60):
        ledger = Ledger(some_posterior(2), budget, 2, seed=0)
        shared = int(40 - policy.horizon(ledger.state()))
        runs.append(play(policy, ledger)[:shared])
    assert runs[0] == runs[1] and len(runs[0]) >= 15


@pytest.mark.parametrize(
    "options", [{"k": 0}, {"k": 1.5}, {"tau": 0}, {"depth": -1}, {"ties": "middle"}, {"loss": "gini"}]
)
def test_bad_settings_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        RSFL(**options)


@pytest.mark.parametrize("choice", [None, 3, (0, 7), (1, 0)])
def test_a_choice_that_is_not_on_offer_is_refused(choice):
    with pytest.raises(ValueError, match="one of state.probes"):
        Ledger(some_posterior(0), 1, 1, costs=[1, 2, 1, 1]).choose(lambda state: choice)


@pytest.mark.parametrize("feature", [0, 1, 3])
def test_promise_without_optimism_is_chi_squared_and_optimism_fades_with_the_budget(feature):
    posterior = some_posterior(3, classes=3)
    states = [Ledger(posterior, budget, 2).state() for budget in (0, 10, 1000)]
    alpha = posterior.alpha[feature, :, : posterior.sizes[feature]] - 0.5
    joint = posterior.class_prior[:, None] * alpha / alpha.sum(axis=1, keepdims=True)
    now, soon, later = (Shortlist().promise(state)[feature] for state in states)
    assert Shortlist(optimism=0).promise(states[2])[feature] == pytest.approx(now)
    assert now == pytest.approx(chi2_contingency(joint, correction=False).statistic) and now < soon < later


def test_recommended_finds_the_good_feature_and_ignores_those_the_classifier_cannot_use():
    ledger = Ledger(Posterior.uniform([1, 2, 2, 2, 2], [0.5, 0.5]), 60, 1, costs=[1, 2, 1, 1, 1], seed=0)
    probes = play(Shortlist(), ledger, lambda probe: probe.label if probe.feature in (1, 4) else 0)
    bought = np.bincount([feature for feature, _ in probes])
    assert bought[:2].sum() == 0 and bought[4] > 45
