from math import comb

import numpy as np
import pytest

from afa_lib import BoundedActiveClassifier, optimal_policy
from afa_lib.kapoor import Posterior, TooLargeError
from afa_lib.kapoor.optimal import SYMMETRIES, count_states


def brute_force(posterior, remaining, costs, final_loss):
    """Every sequence of probes and outcomes, with nothing remembered."""
    values = [
        sum(
            chance * brute_force(posterior.updated((f, y), v), remaining - costs[f], costs, final_loss)
            for v, chance in enumerate(posterior.mean(f)[y])
        )
        for f in posterior.features
        for y in posterior.classes
        if costs[f] <= remaining + 1e-9
    ]
    return min(values) if values else final_loss(posterior)


@pytest.mark.parametrize(
    ("sizes", "prior", "budgets", "costs", "loss_matrix"),
    [
        ([2, 2], [0.5, 0.5], (3, 2), [1, 1], None),
        ([2, 3, 2], [0.6, 0.4], (0.3, 0.3), [0.1, 0.2, 0.1], [[0, 1.3], [1, 0]]),
        ([2, 1, 2], [0.3, 0.3, 0.4], (2, 2), [1, 1, 1.5], None),
    ],
)
def test_every_symmetry_equals_brute_force(sizes, prior, budgets, costs, loss_matrix):
    options = {"costs": costs, "loss_matrix": loss_matrix}

    def final_loss(posterior):
        return BoundedActiveClassifier.from_posterior(posterior, budgets[1], **options).expected_loss_

    expected = brute_force(Posterior.uniform(sizes, prior), budgets[0], costs, final_loss)
    solved = [optimal_policy(sizes, prior, *budgets, symmetry=symmetry, **options) for symmetry in SYMMETRIES]
    for policy in solved:
        assert policy.expected_error == pytest.approx(expected, abs=1e-12)
        assert policy.probe_values() == pytest.approx(solved[0].probe_values())
        assert policy.states == round(count_states(sizes, costs, len(prior), budgets[0], policy.symmetry))


def test_the_state_counts_by_hand():
    naive, permuted, swapped = (
        optimal_policy([4] * 6, [0.5, 0.5], 2, 4, symmetry=s).states for s in SYMMETRIES
    )
    assert naive == sum(comb(spent + 48 - 1, spent) for spent in range(3))  # Eq. 11 at each level
    assert permuted == 1 + 12 + (6 * 6 + comb(6, 2) * 4)
    assert swapped == 1 + 2 + (6 + 3)


def test_the_gap_is_nothing_for_the_optimal_policy_and_exact_on_average_for_another():
    optimal = optimal_policy([2, 2], [0.5, 0.5], 3, 1)
    # Three draws of one pair leave it at 4/5 or 3/5, equally often, against 1/2: an error of 0.35 or 0.45.
    gaps = optimal.gaps(lambda state: state.probes[0], runs=400)
    assert gaps.mean() == pytest.approx(
        0.4 - optimal.expected_error, abs=4 * gaps.std() / np.sqrt(400) + 1e-12
    )


@pytest.mark.parametrize(
    ("sizes", "budget"), [([3] * 4, 40), ([2], 1e9), ([50] * 300, 100), ([3] * 4, np.inf)]
)
@pytest.mark.parametrize("symmetry", SYMMETRIES)
def test_too_large_a_problem_is_refused_with_its_size(sizes, budget, symmetry):
    with pytest.raises(TooLargeError, match="needs .* the limit is .* Lower learning_budget"):
        optimal_policy(sizes, [0.5, 0.5], budget, 1, symmetry=symmetry)


@pytest.mark.parametrize(
    ("options", "message"), [({"symmetry": "all"}, "symmetry"), ({"costs": [0]}, "free")]
)
def test_bad_options_name_their_cause(options, message):
    with pytest.raises(ValueError, match=message):
        optimal_policy([2], [0.5, 0.5], 1, 1, **options)
