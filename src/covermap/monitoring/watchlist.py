"""The segments that are watched. They are fixed by the refresh, so none is searched for."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from covermap.distribution.law import POINT
from covermap.features.cells import Cells
from covermap.features.encoding import Category, Encoder, Number
from covermap.features.rules import Rule, condition_on
from covermap.utils.arrays import Floats

WHOLE = 0  # the whole book's place among the segments


@dataclass(frozen=True, eq=False)
class Watchlist:
    """The whole book; each band of a feature or group; all below or above each cut of a number; and
    the refresh's under-covered segments.

    Attributes:
        table: Each segment's `variable` and `segment`, and whether it is one `band` of those that
            divide the book.
        unions: A row for each segment, with a 1 for each column of `members` that it holds.
    """

    encoder: Encoder
    cells: Cells
    rules: list[Rule]
    table: pd.DataFrame
    unions: sparse.csr_array

    @classmethod
    def of(cls, encoder: Encoder, rules: list[Rule]) -> Watchlist:
        cells = Cells.of(encoder)
        segments = [("(all)", "all policies", True, [cells.count])]
        for feature, of_bin in zip(encoder.features, cells.of_bin, strict=True):
            own = np.unique(of_bin).tolist()
            runs = [[cell] for cell in own]
            if isinstance(feature, Number):
                cuts = range(3, len(own))
                runs += [*(own[1:cut] for cut in cuts), *(own[cut - 1 :] for cut in cuts)]
            for run in runs:
                inside = np.isin(of_bin, run)
                is_rest = isinstance(feature, Category) and inside[-1]
                name = (
                    f"{feature.name} is a rare or new level"
                    if is_rest
                    else str(condition_on(feature, inside))
                )
                segments.append((feature.name, name, len(run) == 1, run))
        segments += [
            ("(under-covered)", str(rule), True, [cells.count + 1 + k])
            for k, rule in enumerate(rules)
        ]
        table = pd.DataFrame(segments, columns=["variable", "segment", "band", "cells"])
        held = table.pop("cells").explode().astype(int)
        shape = len(table), cells.count + 1 + len(rules)
        return cls(
            encoder,
            cells,
            rules,
            table,
            sparse.csr_array((np.ones(len(held)), (held.index, held)), shape),
        )

    def members(self, frame: pd.DataFrame, point: Floats) -> sparse.csr_array:
        """A group column that the file lacks counts as missing."""
        frame = frame.reindex(columns=self.encoder.names)
        named = [rule.matches(frame.assign(**{POINT: point})) for rule in self.rules]
        others = sparse.csr_array(np.array([np.ones(len(frame)), *named]).T)
        return sparse.hstack([self.cells.members(self.encoder.encode(frame)), others], format="csr")
