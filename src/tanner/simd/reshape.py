"""Moving between a stream of records, such as symbols of several bits, and a vector per field."""

from typing import Any

from tanner.simd.vector import is_constant, primitive, shuffle


@primitive
def transposed(typing: Any, x: Any, rows: Any) -> Any:
    """The lanes of `x`, read as a matrix of this many rows, column by column."""
    if not is_constant(rows) or x.lanes % rows.literal_value:
        return None
    columns = x.lanes // rows.literal_value
    order = [lane for column in range(columns) for lane in range(column, x.lanes, columns)]
    return x(x, rows), lambda c, b, s, values: shuffle(b, values[0], values[0], order)
