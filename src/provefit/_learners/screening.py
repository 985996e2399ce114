"""The columns of a wide sparse table that are worth making dense, as the design rows show them."""

from typing import Any

import numpy as np
from msgspec.structs import replace
from scipy.sparse import csr_array

from provefit._learners.design import Design
from provefit._rules.inputs import Input, learn_inputs

MOST_COLUMNS = 500


def screened_inputs(design: Design) -> tuple[Input, ...]:
    """The inputs of the columns whose means differ most between the classes."""
    table, labels = design.table, design.labels
    cells = csr_array(table.values if table.sparse is None else table.sparse, copy=True)
    cells.data = np.nan_to_num(cells.data)
    # Scaling each column to at most 1 keeps the squares in range.
    cells.data /= np.maximum(abs(cells).max(axis=0).toarray().ravel(), 1e-300)[cells.indices]
    members = csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    sums, sizes = members @ cells, np.maximum(np.bincount(labels), 1)
    common = sums.sum(axis=0) ** 2 / len(labels)
    between, total = (1 / sizes) @ sums.power(2) - common, cells.power(2).sum(axis=0) - common
    shares = np.round(between / np.maximum(total, 1e-12), 9)
    kept = np.sort(np.argsort(-shares, kind="stable")[:MOST_COLUMNS]).tolist()
    inputs: tuple[Any, ...] = learn_inputs(table.select(kept))
    return tuple(replace(item, column=kept[item.column]) for item in inputs)
