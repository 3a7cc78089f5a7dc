"""Section 3.4: how far a lookahead reaches, and the expected loss at its end (Eq. 6)."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from afa_lib.kapoor.limits import LOOKAHEAD_LIMIT, refuse_above
from afa_lib.kapoor.lookahead_kernel import expected_losses
from afa_lib.kapoor.losses import checked_loss_matrix
from afa_lib.kapoor.posterior import Posterior, read_only

DEFAULT_PURCHASES = 25
DEFAULT_OUTCOMES = 500_000  # about a millisecond a purchase
MOST_PURCHASES = 1000  # past this the kernel's weights can overflow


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


def run_kernel(
    posterior: Posterior, purchases: np.ndarray, penalties: np.ndarray, own_loss: bool
) -> np.ndarray:
    # Copies are writable whatever their source, so the kernel is compiled for one signature only.
    arrays = (posterior.flat, posterior.starts, posterior.sizes, posterior.class_prior, penalties, purchases)
    return expected_losses(*[array.copy() for array in arrays], own_loss)


def lookahead_losses(
    posterior: Posterior, purchases: Any, *, loss_matrix: Any = None, own_loss: bool = False
) -> np.ndarray:
    """Eq. 6, as [feature, class]: the expected Eq. 10 after that many ``purchases`` of the pair.

    ``purchases`` is one number, or one for each feature. ``own_loss`` scores the probed feature alone,
    without Eq. 10's minimum over all features.
    """
    counts = np.broadcast_to(purchases, posterior.sizes.shape)
    if counts.dtype.kind not in "iu" or (counts < 1).any():
        raise ValueError(f"purchases must be whole numbers of at least 1, not {purchases!r}")
    _check(tuple(posterior.sizes.tolist()), len(posterior.classes), counts.tolist())
    penalties = checked_loss_matrix(loss_matrix, posterior.classes)
    return run_kernel(posterior, counts.astype(np.int64), penalties, bool(own_loss))
