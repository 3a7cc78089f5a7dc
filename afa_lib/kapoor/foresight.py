"""A fast path for experiments: a kernel foresees many of SFL's, Greedy's or RSFL's choices in one call.

It needs to know what each purchase will show, so it reads the shelf: a value only once it has chosen it. The
ledger still checks and pays for every purchase.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from afa_lib.datasets.prices import ROUNDING
from afa_lib.fast_paths import FastPath
from afa_lib.kapoor.kernels.lookahead import next_probes
from afa_lib.kapoor.ledger import Ledger
from afa_lib.kapoor.lookahead import compiled_name, default_depth, purchases_within
from afa_lib.kapoor.policies import horizon_of
from afa_lib.kapoor.posterior import Probe
from afa_lib.kapoor.sfl import RSFL, SFL

Foresight = Callable[[Ledger, float, float], list[Probe]]

_TIES = {"first": 1, "last": -1, "random": 0, None: 0}
_CHOICES = FastPath(
    {
        "kapoor.ledger:Ledger._list_offers": "4e635a5f",
        "kapoor.ledger:Ledger.choose": "5a0d8574",
        "kapoor.ledger:Ledger.record": "eb920f87",
        "kapoor.lookahead:equation_6": "969a71d1",
        "kapoor.lookahead:_purchases": "743888ff",
        "kapoor.policies:drawn": "e5e895cc",
        "kapoor.posterior:Posterior.updated": "f15d7b04",
    },
    "An experiment now makes each purchase in Python, which takes about twice as long.",
)


def foresight(
    policy: Any, ledger: Ledger, X: pd.DataFrame, queues: list[list[list[int]]]
) -> Foresight | None:
    """A function of (ledger, end, sight): the next probes, while more than ``sight`` is left of ``end``.

    None unless the policy is as released, with a compiled loss. Every domain must be declared.
    """
    state, posterior = ledger.state(), ledger.posterior
    is_released = isinstance(policy, SFL) and np.isfinite(horizon_of(policy, state))
    if not (is_released and state.probes and (name := compiled_name(policy.loss)) and _CHOICES.is_valid()):
        return None
    problem = tuple(posterior.sizes.tolist()), len(posterior.classes), tuple(state.costs.values())
    depth = default_depth(*problem) if policy.depth is None else policy.depth
    purchases_within(*problem, min(depth, state.remaining))  # which refuses a lookahead that is too large
    scale = ledger.loss_matrix.max() if policy.loss is None else 0.0  # 0 stands for the largest score
    k, tau = (policy.k_for(state), policy.tau) if isinstance(policy, RSFL) else (0, 1)
    choice = float(depth), float(scale), _TIES[policy.ties], int(k), float(tau)
    fixed = posterior.starts, posterior.sizes, posterior.class_prior, ledger.loss_matrix
    lookahead = *map(np.ndarray.copy, fixed), bool(policy.own_loss), name == "conditional_entropy"

    pairs = [Probe(feature, label) for feature in posterior.features for label in posterior.classes]
    codes = np.empty((len(pairs), len(X)), dtype=np.int32)  # each pair's queue
    for i, domain in enumerate(posterior.domains.values()):
        column = domain.encode(X.iloc[:, i])
        for pair, rows in enumerate(queues[i], start=i * len(posterior.classes)):
            codes[pair, : len(rows)] = column[rows]

    def foreseen(now: Ledger, end: float, sight: float) -> list[Probe]:
        shelf = codes, now.rows.ravel().astype(np.int64)
        money = (
            now.prices.copy(),
            now.spent,
            now.budget,
            now.budget * (1 + ROUNDING),
            float(end),
            float(sight),
        )
        found = next_probes((now.posterior.flat.copy(), *lookahead), choice, shelf, money, now.rng)
        return [pairs[position] for position in found.tolist()]

    return foreseen
