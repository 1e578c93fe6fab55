"""Moving between a stream of records, such as symbols of several bits, and a vector per field."""

from typing import Any

from tanner.simd.vector import is_constant, primitive, shuffle


@primitive
def transposed(typing: Any, x: Any, rows: Any, columns: Any) -> Any:
    """The first lanes of `x`, which hold a matrix row by row, column by column. Any others repeat lane 0.

    LLVM moves lanes one at a time unless their number is a power of two, so pad `x` to one.
    """
    if not (is_constant(rows) and is_constant(columns)):
        return None
    height, width = rows.literal_value, columns.literal_value
    order = [row * width + column for column in range(width) for row in range(height)]
    order += [0] * (x.lanes - len(order))
    return x(x, rows, columns), lambda c, b, s, values: shuffle(b, values[0], values[0], order)
