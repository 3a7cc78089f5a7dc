"""Section 3.4: the expected loss at the end of a lookahead (Eq. 6), and how far one reaches."""

import math
from functools import cache, lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from scipy.stats import dirichlet_multinomial

from afa_lib.kapoor import losses
from afa_lib.kapoor.kernels.lookahead import expected_losses
from afa_lib.kapoor.limits import LOOKAHEAD_LIMIT, refuse_above
from afa_lib.kapoor.losses import Loss, built_in_name, checked_loss_matrix, loss_after
from afa_lib.kapoor.posterior import Posterior, read_only

DEFAULT_PURCHASES = 25
DEFAULT_OUTCOMES = 500_000  # about a millisecond a purchase in the kernel, and some seconds outside it
MOST_PURCHASES = 1000  # past this the kernel's weights can overflow


def enumerated(
    posterior: Posterior, purchases: np.ndarray, loss: Loss, penalties: np.ndarray, own_loss: bool
) -> np.ndarray:
    """Eq. 6 for any loss, as [feature, class]: the sum over the futures S' of P(S' | S) Loss(S')."""
    scores = np.full((len(posterior.features), len(posterior.classes)), np.nan)
    for i in np.flatnonzero(purchases).tolist():
        loss_of = loss_after(loss, posterior, posterior.features[i], penalties, own_loss)
        tallies = _tallies(purchases[i], posterior.sizes[i])  # one for each S'
        slots = slice(posterior.starts[i], posterior.starts[i] + posterior.sizes[i])
        for y, alpha in enumerate(posterior.parameters(i)):
            chances, future_losses = dirichlet_multinomial.pmf(tallies, alpha, purchases[i]), []
            for tally in tallies:
                future = posterior.flat.copy()
                future[y, slots] += tally  # Eq. 4
                future_losses.append(loss_of(posterior.with_parameters(future)))
            scores[i, y] = chances @ future_losses
    return scores


def _tallies(draws: int, size: int) -> np.ndarray:
    """Every way in which ``draws`` results can fall on ``size`` values, by stars and bars."""
    bars = np.array(list(combinations(range(draws + size - 1), size - 1)), dtype=np.int64)
    return np.diff(bars, prepend=-1, append=draws + size - 1) - 1


def equation_6(
    posterior: Posterior, purchases: np.ndarray, loss: Loss | None, penalties: np.ndarray, own_loss: bool
) -> np.ndarray:
    """``enumerated``, by the kernel where that gives the same. No loss is Eq. 10."""
    loss = losses.depth1_loss if loss is None else loss
    if built_in_name(loss) and _has_twin(loss, getattr(loss, "__code__", None)):
        return _compiled(posterior, purchases, loss, penalties, own_loss)
    outcomes = _outcomes(tuple(posterior.sizes.tolist()), len(posterior.classes), purchases.tolist())
    what = "SFL's lookahead with a loss of your own"
    refuse_above(LOOKAHEAD_LIMIT // 25, outcomes, what=what, unit="outcomes", advice="Lower depth.")
    return enumerated(posterior, purchases, loss, penalties, own_loss)


def _compiled(
    posterior: Posterior, purchases: np.ndarray, loss: Loss, penalties: np.ndarray, own_loss: bool
) -> np.ndarray:
    # Copies are writable whatever their source, so the kernel is compiled for one signature only.
    arrays = (posterior.flat, posterior.starts, posterior.sizes, posterior.class_prior, penalties, purchases)
    return expected_losses(*[array.copy() for array in arrays], own_loss, loss is losses.conditional_entropy)


@cache  # by the code as well, which a notebook's autoreload replaces in place
def _has_twin(loss: Loss, code: Any) -> bool:
    """Whether the kernel computes this loss of losses.py as it now stands, judging by a small example."""
    rng = np.random.default_rng(0)
    example = Posterior.uniform([2, 3], [5, 4, 3]).with_parameters(rng.integers(1, 9, (3, 5)) * 1.0)
    problem = example, np.array([3, 2]), loss, rng.uniform(1, 2, (3, 3)) * (1 - np.eye(3))
    return all(
        np.allclose(enumerated(*problem, own), _compiled(*problem, own), 1e-12, 0) for own in (False, True)
    )


def _purchases(prices: tuple[float, ...], depth: float) -> list[int]:
    return [max(1, math.floor(min(depth / price * (1 + 1e-9), 1e9))) if price else 0 for price in prices]


def _outcomes(sizes: tuple[int, ...], classes: int, purchases: list[int]) -> float:
    ways = (math.comb(n + size - 1, size - 1) for size, n in zip(sizes, purchases, strict=True) if n)
    return float(min(classes * sum(ways), 10**308))


def _check(sizes: tuple[int, ...], classes: int, purchases: list[int]) -> None:
    advice = "Lower depth, or leave it as None, which shrinks it to what can be enumerated."
    what = "SFL's lookahead"
    refuse_above(
        LOOKAHEAD_LIMIT, _outcomes(sizes, classes, purchases), what=what, unit="outcomes", advice=advice
    )
    refuse_above(MOST_PURCHASES, max(purchases), what=what, unit="purchases in a row", advice=advice)


@lru_cache(maxsize=256)
def default_depth(sizes: tuple[int, ...], classes: int, prices: tuple[float, ...]) -> float:
    """25 purchases of the cheapest feature, or as many as can be enumerated quickly, in money."""
    cheapest = min((price for price in prices if price), default=1.0)
    for count in range(DEFAULT_PURCHASES, 1, -1):
        if _outcomes(sizes, classes, _purchases(prices, count * cheapest)) <= DEFAULT_OUTCOMES:
            return count * cheapest
    return cheapest


@lru_cache(maxsize=1024)
def purchases_within(
    sizes: tuple[int, ...], classes: int, prices: tuple[float, ...], depth: float
) -> np.ndarray:
    """How many purchases of each feature ``depth`` pays for, at least one; none of a free feature."""
    purchases = _purchases(prices, depth)
    _check(sizes, classes, purchases)
    return read_only(np.array(purchases, dtype=np.int64))


def lookahead_losses(
    posterior: Posterior,
    purchases: Any,
    *,
    loss: Loss | None = None,
    loss_matrix: Any = None,
    own_loss: bool = False,
) -> np.ndarray:
    """Eq. 6, as [feature, class]: the expected loss after that many ``purchases`` of the pair.

    ``purchases`` is one number, or one for each feature. ``loss`` and ``own_loss`` are as for ``SFL``.
    """
    counts = np.broadcast_to(purchases, posterior.sizes.shape)
    if counts.dtype.kind not in "iu" or (counts < 1).any():
        raise ValueError(f"purchases must be whole numbers of at least 1, not {purchases!r}")
    _check(tuple(posterior.sizes.tolist()), len(posterior.classes), counts.tolist())
    penalties = checked_loss_matrix(loss_matrix, posterior.classes)
    return equation_6(posterior, counts.astype(np.int64), loss, penalties, bool(own_loss))
