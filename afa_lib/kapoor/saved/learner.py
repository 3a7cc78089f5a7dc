"""A ``BudgetedLearner`` as JSON, so that a study can go on another day. docs/formats.md lists the fields."""

import json
import os
from pathlib import Path
from typing import Any, Self, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from afa_lib.datasets.prices import checked_budget
from afa_lib.kapoor import losses
from afa_lib.kapoor.ledger import Policy, Purchase
from afa_lib.kapoor.policies import is_named
from afa_lib.kapoor.posterior import Posterior, Probe
from afa_lib.kapoor.saved import storage
from afa_lib.names import EARLIER_MEANINGS, PROBE_POLICIES, found_at
from afa_lib.nested import fields_of
from afa_lib.writing import write_whole


class SaveableLearner:
    """The methods by which ``BudgetedLearner`` saves and resumes itself."""

    def to_json(self: Any) -> str:
        """Everything needed to go on exactly where it stopped, but for the user's own policy or loss."""
        check_is_fitted(self)
        ledger = self.ledger_
        content = {
            "policy": _policy_to_json(self._policy),
            "learning_budget": storage.amount_to_json(ledger.budget),
            "classifier_budget": storage.amount_to_json(ledger.classifier_budget),
            "lookahead": self.lookahead,
            "model": self._model.name,
            "loss_matrix": ledger.loss_matrix,
            "shared_costs": [{"features": f, "amount": a} for f, a in (self.shared_costs or {}).items()],
            **storage.model_to_json(ledger.posterior, ledger.prices),
            "previous": storage.model_to_json(ledger.previous, ledger.prices),
            "learned_domains": list(self._bought.kinds.items()),
            "rows_left": ledger.rows.astype(int),
            "purchases": [{"row": row, **purchase._asdict()} for row, purchase in self._bought.log],
            "pending": self._pending,
            "random_numbers": ledger.rng.bit_generator.state,
        }
        return storage.dumps("learner", content)

    @classmethod
    def from_json(cls, text: str | bytes, *, policy: Any = None) -> Self:
        """Resume. ``policy`` replaces the saved one, and is needed if that or its loss was the user's own."""
        with storage.loads("learner", text) as saved:
            policy = _policy_from_json(saved) if policy is None else policy
            posterior, costs = storage.model_from_json(saved)
            kinds = dict(storage.name_from_json(saved["learned_domains"]))
            shared = {storage.name_from_json(g["features"]): g["amount"] for g in saved["shared_costs"]}
            learner = cast(Any, cls)(
                policy,
                learning_budget=storage.amount_from_json(saved["learning_budget"]),
                classifier_budget=storage.amount_from_json(saved["classifier_budget"]),
                costs=costs,
                domains={f: kinds.get(f) or storage.domain_to_json(d) for f, d in posterior.domains.items()},
                loss_matrix=saved["loss_matrix"],
                shared_costs=shared or None,
                lookahead=saved["lookahead"],
                model=saved.get("model", "dirichlet"),
            ).start(dict.fromkeys(posterior.classes, 1))
            learner._resume(saved, posterior)
        return learner

    def _resume(self: Any, saved: dict[str, Any], posterior: Posterior) -> None:
        ledger = self.ledger_
        for entry in saved["purchases"]:
            row, *parts = (storage.name_from_json(entry[key]) for key in ("row", *Purchase._fields))
            posterior.positions((purchase := Purchase(*parts))[:2])
            checked_budget(purchase.cost, "this saved learner is damaged: a purchase's cost")
            self._bought.note(row, purchase)
        ledger.posterior, ledger.previous = posterior, storage.model_from_json(saved["previous"])[0]
        ledger.history = tuple(purchase for _, purchase in self._bought.log if purchase.cost)
        for paid in ledger.history:
            ledger.spent += paid.cost
        ledger.rng.bit_generator.state = saved["random_numbers"]
        rows = np.array(saved["rows_left"], dtype=float)
        if rows.shape != ledger.rows.shape or not (rows >= 0).all():
            raise ValueError(
                "this saved learner is damaged: rows_left needs a count for each feature and class"
            )
        ledger.restock(rows)
        pending = saved["pending"] and Probe(*storage.name_from_json(saved["pending"]))
        # A budget that was lowered by hand may no longer pay for it.
        self._pending = pending if pending and ledger.offered[posterior.positions(pending)] else None

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write ``to_json()``. Without ``overwrite``, it replaces only an earlier state of this study."""
        path, text = Path(path), self.to_json()
        if not overwrite and path.is_file() and not _goes_on_from(text, path.read_bytes()):
            raise FileExistsError(
                f"{path} holds work that this study lacks; load it, use another name, or pass overwrite=True"
            )
        write_whole(path, text.encode())

    @classmethod
    def load(cls, path: str | os.PathLike[str], *, policy: Any = None) -> Self:
        return cls.from_json(Path(path).read_bytes(), policy=policy)


def _policy_to_json(policy: Any) -> dict[str, Any] | None:
    """None for a policy or a loss of the user's own, since a file holds no code."""
    if not is_named(policy):
        return None
    settings = fields_of(policy)
    if (loss := settings.pop("loss", None)) is not None:
        if not (name := losses.built_in_name(loss)):
            return None
        settings["loss"] = name
    return {"name": policy.name, **settings}


def _policy_from_json(saved: dict[str, Any]) -> Policy:
    if (settings := saved["policy"]) is None:
        raise ValueError("this learner was saved with a policy of your own, or your loss: pass it as policy=")
    name = settings.pop("name")
    name = name if "model" in saved else EARLIER_MEANINGS.get(name, name)
    if name == "greedy" and settings.get("depth", 0) != 0:  # earlier releases gave Greedy a depth
        name = "sfl"
    elif name == "greedy":
        settings.pop("depth", None)
    if "loss" in settings:
        settings["loss"] = {own: getattr(losses, own) for own in losses.BUILT_IN}[settings["loss"]]
    return found_at(PROBE_POLICIES[name])(**settings)


def _goes_on_from(study: str, saved: bytes) -> bool:
    """Whether ``study`` has all the purchases of the ``saved`` one."""
    try:
        earlier = json.loads(saved)["purchases"] if saved else []
        return json.loads(study)["purchases"][: len(earlier)] == earlier
    except (ValueError, LookupError, TypeError):
        return False
