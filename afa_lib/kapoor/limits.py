"""Sizing up an exact computation before starting it, so that a hopeless one is refused at once."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from afa_lib.datasets.prices import fits

SEARCH_LIMIT = 20_000_000  # partial cases in the classifier's search: 16 bytes each, about a second in all
TREE_LIMIT = 100_000  # nodes of a tree that is written out in full
LOOKAHEAD_LIMIT = 50_000_000  # outcomes that SFL enumerates for one purchase
STATE_LIMIT = 2_000_000  # states of the optimal policy: about a minute and 400 MB

_GRID = 2000


class TooLargeError(ValueError):
    """An exact method would take too long or need too much memory."""


def refuse_above(limit: float, size: float, *, what: str, unit: str, advice: str) -> None:
    if not size <= limit:
        about = f"about {size:.2g}" if np.isfinite(size) else "more than 1e308"
        raise TooLargeError(f"{what} needs {about} {unit}, and the limit is {limit:,.0f}. {advice}")


def count_within(budget: float, choices: Iterable[Sequence[tuple[float, float]]]) -> float:
    """The ways to take one (price, number of ways) option from each of ``choices`` within ``budget``.

    Prices are rounded down to a fine grid, so the count is never too low.
    """
    ways = np.zeros(_GRID + 1)
    ways[0] = 1
    with np.errstate(over="ignore"):
        for options in choices:
            before, ways = ways, np.zeros(_GRID + 1)
            for price, count in options:
                if fits(price, budget):
                    step = int(price / budget * _GRID) if price else 0
                    ways[step:] += min(count, 1e300) * before[: _GRID + 1 - step]
        return float(ways.sum())


@lru_cache(maxsize=256)
def search_size(sizes: tuple[int, ...], prices: tuple[float, ...], budget: float, depth: int | None) -> float:
    """How many partial cases (some tests, each with a result) fit the budget and at most ``depth`` tests."""
    useful = [(size, price) for size, price in zip(sizes, prices, strict=True) if size > 1]
    useful = [(size, price) for size, price in useful if fits(price, budget)]
    by_price = count_within(budget, ([(0, 1), (price, size)] for size, price in useful))
    if depth is None:
        return by_price
    return min(by_price, count_within(depth, ([(0, 1), (1, size)] for size, _ in useful)))
