"""About how many seconds one fold of each family takes on one core. A run corrects these by what it measures."""

from math import log2

from pipelines.table.shape import Shape

OVERHEAD = 0.06
IMPORT_SECONDS = {"net": 3.0, "catboost": 0.4}


def features(shape: Shape, rows: float, columns: int, crosses: int = 0) -> float:
    """For one of the lists of steps. `columns` is what is left after any screening."""
    handled = rows + shape.test_rows + shape.rows / 5
    per_row = 2e-8 * shape.columns + 3e-8 * columns + 3e-7 * (shape.codes + crosses) + 1.2e-6 * shape.characters
    return OVERHEAD + 1e-4 * shape.columns + handled * (per_row + 2e-6 * shape.has_time)


def trees(shape: Shape, rows: float, columns: float, rounds: int, leaves: float) -> float:
    """`columns` is how many each tree sees."""
    depth, leaves = log2(leaves), min(leaves, rows / 15)
    fit = 8e-6 * (leaves + 4) * (1 + columns / 12) + rows * (3e-8 + 5e-10 * columns * depth)
    return rounds * shape.outputs * (fit + 9e-9 * depth * (shape.test_rows + shape.rows / 5))


def binning(rows: float, columns: int) -> float:
    return columns * (2e-8 * rows + 8e-8 * min(rows, 200_000))


def search(shape: Shape, rows: float, columns: int) -> float:
    return 0.15 + shape.outputs * (0.15 + min(rows, 12_000) * (5e-5 + 1e-6 * columns))


def process(shape: Shape, rows: float, columns: int, steps: int, batch: int, cell_rows: int) -> float:
    cell = rows if rows <= 1.5 * cell_rows else cell_rows
    learning = steps * min(batch, rows) ** 2 * (3.5e-8 + 1.3e-10 * columns)
    pair = 5e-9 + 4e-11 * (columns + shape.outputs)
    solving = (1 if cell == rows else 2 * rows / cell) * cell**2 * (pair + 5e-12 * cell)
    return learning + solving + pair * cell * (shape.test_rows + shape.rows / 5)


def wide(shape: Shape, rows: float, columns: int) -> float:
    filled = columns + 3 * min(columns, 100) + 10 * shape.codes + 2.5 * shape.characters
    return OVERHEAD + filled * (rows * (3e-7 + 1e-7 * shape.outputs) + 1e-7 * shape.test_rows)


def bayes(shape: Shape, rows: float) -> float:
    return 4e-7 * rows * shape.characters * shape.outputs


def forest(shape: Shape, rows: float, columns: float, count: int) -> float:
    return count * (1e-3 + rows * log2(rows + 2) * columns * (1.1e-8 + 1e-9 * shape.outputs) + 2e-7 * shape.test_rows)


def net(shape: Shape, rows: float, columns: int, epochs: int, batch_size: int, width: int, members: int) -> float:
    per_row = members * width * (4 * columns + shape.levels + 2 * width + shape.outputs) * 6e-11 + members * 2e-6
    return 0.5 + epochs * (max(rows / batch_size, 8) * 1e-3 + rows * per_row) + shape.test_rows * per_row / 2


def catboost(shape: Shape, rows: float, columns: float, rounds: int) -> float:
    return 0.1 + rounds * (shape.outputs**0.7 * (3e-4 + columns * (3e-5 + rows * 5e-9) + rows * 6e-8))
