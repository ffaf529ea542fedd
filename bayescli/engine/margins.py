"""The margins of a column over a grid."""

from bayescli.engine.hypotheses import Axis
from bayescli.engine.numerics.column import Column, ExactColumn, LogColumn
from bayescli.families.logs import log_sum


def margin(column: Column, axis: Axis) -> Column:
    """The probability of each of one parameter's values."""
    if axis.size == len(column):
        return column
    if isinstance(column, ExactColumn):
        sums = [0] * axis.size
        for i, numerator in enumerate(column.numerators):
            sums[i // axis.stride % axis.size] += numerator
        return ExactColumn(sums, column.denominator)
    return LogColumn(log_sum(log_sum(column.relative.reshape(-1, axis.size, axis.stride)), axis=0), column.shift)


def joint_margin(column: Column, first: Axis, second: Axis) -> Column:
    """The probability of each pair of two parameters' values, the second changing fastest. The first comes first."""
    if first.size * second.size == len(column):
        return column
    between = first.stride // (second.size * second.stride)
    logs = column.logs.reshape(-1, first.size, between, second.size, second.stride)
    return LogColumn(log_sum(log_sum(log_sum(logs), axis=2), axis=0).ravel())
