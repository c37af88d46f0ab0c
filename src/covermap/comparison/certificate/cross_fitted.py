"""Certificates for the very rows that they learn from, where a small book has no others."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from covermap.comparison.certificate.conformal import Certificate, Certification
from covermap.comparison.certificate.localisers import LocalScores
from covermap.comparison.inputs import ComparedRows
from covermap.features.encoding import Features
from covermap.utils.arrays import Floats, Ints
from covermap.utils.folds import split

FOLDS = 2  # each is one more fit, for each seed


@dataclass(frozen=True, eq=False)
class CrossFittedCertificate(Certificate):
    """Each fold is certified from the other rows.

    It answers for those rows alone, in their order.
    """

    members: list[Certificate]
    fold: Ints

    @classmethod
    def of(
        cls, rows: ComparedRows, learn: Callable[[ComparedRows], Certificate], seed: int
    ) -> CrossFittedCertificate:
        fold = split(rows.clusters, [1] * FOLDS, [seed, FOLDS])
        members = [learn(rows.take(fold != k)) for k in range(FOLDS)]
        return cls(**vars(members[0]), members=members, fold=fold)

    def __call__(
        self, X: Features, predictions: Floats, *, every_alpha: bool = False
    ) -> Certification:
        parts = [
            member(X.take(self.fold == k), predictions[:, self.fold == k], every_alpha=every_alpha)
            for k, member in enumerate(self.members)
        ]
        places = np.argsort(np.argsort(self.fold, kind="stable"))

        def joined(pieces: list[Any]) -> Any:
            return np.concatenate(pieces, axis=-1)[..., places]

        local = (
            joined([getattr(part.local, own.name) for part in parts]) for own in fields(LocalScores)
        )
        bounds = {
            alpha: joined([part.bounds[alpha] for part in parts]) for alpha in parts[0].bounds
        }
        return Certification(LocalScores(*local), bounds, joined([part.p_value for part in parts]))
