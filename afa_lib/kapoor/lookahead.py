"""Section 3.4: the expected loss at the end of a lookahead (Eq. 6), and how far one reaches."""

import math
from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np
from scipy.stats import dirichlet_multinomial

from afa_lib.fast_paths import FastPath
from afa_lib.kapoor import losses
from afa_lib.kapoor.kernels.lookahead import expected_losses
from afa_lib.kapoor.limits import LOOKAHEAD_LIMIT, refuse_above
from afa_lib.kapoor.losses import Loss, built_in_name, checked_loss_matrix, loss_after
from afa_lib.kapoor.posterior import Posterior, read_only

DEFAULT_PURCHASES = 25
DEFAULT_OUTCOMES = 500_000  # about a millisecond a purchase in the kernel, and some seconds outside it
MOST_PURCHASES = 1000  # past this the kernel's weights can overflow

# The kernel stands in for the sum with Eqs. 3 and 4, and for either loss.
_ADVICE = (
    "A lookahead with it can take hours at depth 25. To make it quick, use SFL(depth=2) or RSFL(depth=2)."
)
_SUM = FastPath(
    {
        "kapoor.lookahead:enumerated": "d27f46dd",
        "kapoor.lookahead:_tallies": "be3ff453",
        "kapoor.lookahead:loss_after": "70f30963",
        "kapoor.posterior:Posterior.after_seeing": "a80dfed6",
        "kapoor.posterior:Posterior.parameters": "d9bbd618",
        "kapoor.posterior:Posterior.mean": "c8c9f51f",
        "kapoor.posterior:Posterior.flat_means": "6730ac0c",
    },
    _ADVICE,
)
_LOSSES = {
    "conditional_entropy": FastPath({"kapoor.losses:conditional_entropy": "73291159"}, _ADVICE),
    "depth1_loss": FastPath({"kapoor.losses:depth1_loss": "385f010e"}, _ADVICE),
}


def enumerated(
    posterior: Posterior, purchases: np.ndarray, loss: Loss, penalties: np.ndarray, own_loss: bool
) -> np.ndarray:
    """Eq. 6 for any loss, as [feature, class]: the sum over the futures S' of P(S' | S) Loss(S')."""
    scores = np.full((len(posterior.features), len(posterior.classes)), np.nan)
    for i in np.flatnonzero(purchases).tolist():
        loss_of = loss_after(loss, posterior, posterior.features[i], penalties, own_loss)
        tallies = _tallies(purchases[i], posterior.sizes[i])  # one for each S'
        for y, alpha in enumerate(posterior.parameters(i)):
            chances = dirichlet_multinomial.pmf(tallies, alpha, purchases[i])
            samples = ([(i, y, *seen) for seen in enumerate(tally) if seen[1]] for tally in tallies.tolist())
            scores[i, y] = chances @ [loss_of(posterior.after_seeing(sample)) for sample in samples]
    return scores


def _tallies(draws: int, size: int) -> np.ndarray:
    """Every way in which ``draws`` results can fall on ``size`` values, by stars and bars."""
    bars = np.array(list(combinations(range(draws + size - 1), size - 1)), dtype=np.int64)
    return np.diff(bars, prepend=-1, append=draws + size - 1) - 1


def compiled_name(loss: Loss | None) -> str | None:
    """The loss's name, if the kernel stands in for Eq. 6 with it. No loss is Eq. 10."""
    name = built_in_name(loss or losses.depth1_loss)
    return name if name and _LOSSES[name].is_valid() and _SUM.is_valid() else None


def equation_6(
    posterior: Posterior, purchases: np.ndarray, loss: Loss | None, penalties: np.ndarray, own_loss: bool
) -> np.ndarray:
    """``enumerated``, by the kernel while that stands in for it."""
    if name := compiled_name(loss):
        # Copies are writable whatever their source, so the kernel is compiled for one signature only.
        arrays = (
            posterior.flat,
            posterior.starts,
            posterior.sizes,
            posterior.class_prior,
            penalties,
            purchases,
        )
        return expected_losses(*map(np.ndarray.copy, arrays), own_loss, name == "conditional_entropy")
    outcomes = _outcomes(tuple(posterior.sizes.tolist()), len(posterior.classes), purchases.tolist())
    what = "SFL's lookahead in Python"
    refuse_above(LOOKAHEAD_LIMIT // 25, outcomes, what=what, unit="outcomes", advice="Lower depth.")
    return enumerated(posterior, purchases, loss or losses.depth1_loss, penalties, own_loss)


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
