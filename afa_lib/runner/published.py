"""The published folds as data, and a new policy's curve beside them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from afa_lib.datasets.bundled import load_dataset
from afa_lib.datasets.prices import checked_count
from afa_lib.experiments.acquisition import compare_melville
from afa_lib.experiments.budgeted import compare_kapoor
from afa_lib.resources import PUBLISHED
from afa_lib.runner.manifest import read_manifest, read_result

# At their defaults these are the figures' protocols, and the figures' notebooks call them too.
_PROTOCOLS: dict[str, Any] = {"melville_figure1": compare_melville} | dict.fromkeys(
    ["kapoor_figure1", "kapoor_figure2", "kapoor_figure3"], compare_kapoor
)


def published(name: str) -> pd.DataFrame:
    """The folds behind a published output, as ``dataset, policy, repeat, fold, spend, metric, value``.

    Any further column names a condition. One of them, ``origin``, keeps these rows from being compared with
    a run that may have had another protocol. Example: ``plot_curves(published("kapoor_figure1"))``
    """
    names = [
        output.removesuffix("_folds") for output in read_manifest(PUBLISHED) if output.endswith("_folds")
    ]
    if name.removesuffix("_folds") not in names:
        raise ValueError(f"no published folds are called {name!r}; there are {', '.join(names)}")
    return read_result(PUBLISHED, f"{name.removesuffix('_folds')}_folds").assign(origin="published")


def beside_published(
    name: str,
    policies: Any,
    repeats: int | None = None,
    *,
    datasets: str | Iterable[str] | None = None,
    learner: Any = None,
    jobs: int = -1,
    scheduler: str = "",
    cache: bool | str = True,
) -> pd.DataFrame:
    """Run ``policies`` under a published figure's protocol and seed, and join them to its policies.

    name : "melville_figure1", or "kapoor_figure1" to "kapoor_figure3". The last three cut numeric columns
        on the whole set, as their paper does.
    policies : as for the ``compare_*`` functions. One with a published policy's name gains " (yours)".
    repeats, datasets : only the first runs of cross-validation, and only these sets. By default, all.
    learner : another than C4.5, for "melville_figure1". The published curves are then a separate condition,
        so list a baseline among ``policies``.

    Returns the tidy frame of the folds that both have. Example::

        results = beside_published("kapoor_figure1", [my_policy], repeats=2)
    """
    if name not in _PROTOCOLS:
        raise ValueError(f"name must be one of {', '.join(_PROTOCOLS)}, not {name!r}")
    if learner is not None and name != "melville_figure1":
        raise ValueError("only melville_figure1 takes a learner")
    theirs = published(name).drop(columns="origin")
    every, most = list(theirs["dataset"].unique()), theirs["repeat"].nunique()
    chosen = every if datasets is None else [datasets] if isinstance(datasets, str) else list(datasets)
    if not set(chosen) <= set(every):
        raise ValueError(f"the sets of {name} are {', '.join(every)}, not {chosen}")
    ours = _PROTOCOLS[name](
        [load_dataset(one) for one in chosen],
        policies,
        repeats=most if repeats is None else min(checked_count(repeats, "repeats", least=1), most),
        seed=read_manifest(PUBLISHED)[f"{name}_folds"]["seed"],
        jobs=jobs,
        scheduler=scheduler,
        cache=cache,
        **({} if learner is None else {"learner": learner}),
    )
    if learner in (None, "c45"):
        yours = {label: f"{label} (yours)" for label in theirs["policy"].unique()}
        ours["policy"] = ours["policy"].replace(yours)
    else:
        theirs["learner"], ours["learner"] = "c45", str(learner)
    ours["value"] = [float(f"{value:.12g}") for value in ours["value"]]  # as the published ones were saved
    shared = theirs.merge(ours[["dataset", "repeat", "fold"]].drop_duplicates())
    results = pd.concat([shared, ours], ignore_index=True)
    results.attrs["published_policies"] = sorted(set(shared["policy"]))  # a check must not count these
    return results
