"""The compiled loop of `arithmetic.fold`."""

from provefit._base.arrays import Floats
from provefit._base.jit import kernel

TILE = 256


@kernel
def fold_tiles(how: int, points: Floats, rows: Floats, tile: Floats, out: Floats) -> None:
    n_columns = rows.shape[1]
    for start in range(0, rows.shape[0], TILE):
        # Transposing a tile lets the loops run across rows, which keeps each sum in order.
        width = min(TILE, rows.shape[0] - start)
        for i in range(width):
            for j in range(n_columns):
                tile[j, i] = rows[start + i, j]
        for p in range(points.shape[0]):
            total = out[p, start : start + width]
            for j in range(n_columns):
                value, column = points[p, j], tile[j]
                if how == 0:
                    for i in range(width):
                        total[i] += (column[i] - value) * (column[i] - value)
                elif how == 1:
                    for i in range(width):
                        total[i] += abs(column[i] - value)
                elif how == 2:
                    for i in range(width):
                        total[i] = max(total[i], abs(column[i] - value))
                else:
                    for i in range(width):
                        total[i] += column[i] * value
