"""What buying would do for naive Bayes, in worlds drawn from what the known cells leave possible."""

from typing import Any

import numpy as np
from scipy.special import softmax

from afa_lib.beyond.methods.partial_data import least_risky
from afa_lib.beyond.methods.shrunk_bayes import ShrunkBayes
from afa_lib.beyond.methods.value_of_information import likely_tests
from afa_lib.beyond.own_table.job import Job
from afa_lib.kapoor.calibration.tempering import held_out_folds

WORLD_CELLS = 1_500_000  # of all the worlds' training tables, whose number is kept from 4 to 12
TEST_CELLS = 20_000  # of each world's new cases, whose number is kept from 300 to 1,000


class Rehearsal:
    """Naive Bayes of a job's labelled rows, standing in for its classifier. A loss is a mean penalty."""

    def __init__(self, job: Job) -> None:
        self.job, self.rng, table = job, np.random.default_rng(job.seed), job.table
        self.labelled = table.labels >= 0
        self.bayes = self._fitted(table.codes[self.labelled], table.labels[self.labelled])

    def _fitted(self, cells: np.ndarray, labels: np.ndarray) -> ShrunkBayes:
        return ShrunkBayes(cells, labels, self.job.table.schema.sizes > 0, len(self.job.table.classes))

    def _penalties(self, model: ShrunkBayes, cases: np.ndarray, truth: np.ndarray) -> np.ndarray:
        probabilities, penalties = softmax(model.log_joint(cases), axis=1), self.job.penalties.to_numpy()
        return penalties[least_risky(probabilities, penalties), truth]

    def doublings(self, bought: Any) -> Any:
        """How many times this many further cells double the known ones."""
        return np.log2(1 + bought / (self.bayes.known.sum() + len(self.bayes.class_prior)))

    def losses_after(self, rows: np.ndarray, features: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """The loss on new cases once the first few of these cells are bought, as worlds × ``counts``."""
        bayes, job, rng = self.bayes, self.job, self.rng
        turns = np.where(np.isnan(job.table.codes), np.inf, -1)
        turns[rows, features] = np.arange(len(rows))
        losses = np.empty((np.clip(WORLD_CELLS // bayes.cells.size, 4, 12), len(counts)))
        cases = int(np.clip(TEST_CELLS / len(bayes.varies), 300, 1000))
        for by_count in losses:
            world = bayes.possible_world(rng)
            truth = rng.choice(len(bayes.class_prior), cases, p=bayes.class_prior)
            table = np.where(np.isnan(bayes.cells), world.draw(bayes.labels, bayes.coding, rng), bayes.cells)
            new = world.draw(truth, bayes.coding, rng)
            for k, count in enumerate(counts):
                model = self._fitted(np.where(turns[self.labelled] < count, table, np.nan), bayes.labels)
                done: Any = True
                if job.case_budget is not None:
                    done = likely_tests(model.information(), job.table.prices[0], *job.fees, job.case_budget)
                by_count[k] = self._penalties(model, np.where(done, new, np.nan), truth).mean()
        return losses

    def held_out_loss(self) -> float:
        """The cross-validated loss on the table's own rows, blanks and all. Whole rows would do no worse."""
        cells, labels = self.bayes.cells, self.bayes.labels
        penalties = [
            self._penalties(self._fitted(cells[train], labels[train]), cells[test], labels[test])
            for train, test in held_out_folds(labels, self.rng)
        ]
        return float(np.concatenate(penalties).mean())
