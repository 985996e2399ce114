"""Short ways to read files in tests."""

import numpy as np

from provefit._tables import digest, read_batches, read_scored


def fingerprint(data):
    return digest(data.table, data.labels, data.groups)


def rescored(path, data):
    table = data.table
    return read_scored(path, data.options, table.columns, table.named, data.classes)


def batches(path, data, keep=()):
    return list(read_batches(path, data.options, data.table.columns, data.table.named, keep))


def predicted_on(path, data):
    return np.vstack([batch.table.values for batch in batches(path, data)])


def kinds(table):
    return [column.kind for column in table.columns]


def names(table):
    return [column.name for column in table.columns]
