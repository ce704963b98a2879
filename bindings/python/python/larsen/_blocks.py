"""One block of rows into its moments, by fold."""

import hashlib
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ._calling import ask, listed
from ._native import Handle
from ._options import Data, Integers
from ._tables import Levels, as_table, is_frame, label

ByFold = dict[Any, Handle]


@dataclass(frozen=True)
class Job:
    """What is done to each block."""

    folds: int | None
    seed: int
    options: Mapping[str, Any]
    levels: Levels = field(default_factory=dict)
    #: The fold of each group in all the blocks, unless they are so many that chance deals them evenly.
    dealt: Mapping[str, int] | None = None

    def reduce(self, block: Data, per_row: Mapping[str, Any], index: int | None = None) -> ByFold:
        """The index is that of a block among others."""
        options = {**self.options, **per_row, "is_block": index is not None}
        given, groups = options.pop("fold_column", None), options.pop("group_column", None)
        ids = groups if given is None else given
        if np.isscalar(ids):
            if not is_frame(block) or ids not in block.columns:
                raise ValueError(f"there is no column named {ids!r}")
            options["ignore"], ids = [*listed(options.get("ignore")), ids], block[ids]
        try:
            table = as_table(block, self.levels)
            labels, parts = self.split(table[0], ids, given is not None, index)
            found = ask("moments", keywords={**options, "parts": parts}, table=table) if table[0] else []
        except ValueError as error:
            raise error if index is None else ValueError(f"in block {index}: {error}") from None
        return {labels[own["part"]]: own["moments"] for own in found}

    def split(
        self, rows: int, ids: Any, are_folds: bool, index: int | None
    ) -> tuple[Sequence[Hashable], Integers | None]:
        """The folds' labels, and each row's place among those."""
        if ids is None:
            if not self.folds:
                return [0], None
            # Blocks with fewer rows than folds must not all favour the first folds.
            random = np.random.default_rng([self.seed, index or 0])
            return range(self.folds), (random.permutation(rows) + random.integers(self.folds)) % self.folds
        distinct, places = distinct_ids(ids)
        if are_folds or not self.folds:
            return distinct.tolist(), places
        own = [label(group) for group in distinct]
        dealt = self.deal(own) if index is None else self.dealt
        folds = [self.lot(group) % self.folds if dealt is None else dealt[group] for group in own]
        return range(self.folds), np.array(folds, np.int64)[places]

    def deal(self, groups: Sequence[str]) -> dict[str, int]:
        folds = self.folds or 1
        if len(groups) < folds:
            raise ValueError(f"{folds} folds need as many groups, but there are {len(groups)}")
        return {group: place % folds for place, group in enumerate(sorted(groups, key=self.lot))}

    def lot(self, group: str) -> int:
        """A random number that is the same in every block and process."""
        return int.from_bytes(hashlib.blake2b(f"{self.seed} {group}".encode(), digest_size=8).digest(), "big")


def distinct_ids(ids: Any) -> tuple[Any, Integers]:
    try:
        distinct, places = np.unique(np.asarray(ids), return_inverse=True)
        if (distinct == distinct).all():
            return distinct, places
    except TypeError:
        pass
    raise ValueError("the folds or groups must be all numbers or all texts, with no gap")
