"""BM25's floats. They are made here alone, from integers, so no engine's `log` can show."""

import math

import numpy as np
from numpy.typing import NDArray

K1 = 1.5
B = 0.75


def idf(df: int, chunks: int) -> float:
    """Lucene's form, which is never negative."""
    return math.log(1 + (chunks - df + 0.5) / (df + 0.5))


def average_length(total: int, chunks: int) -> float:
    return total / chunks if chunks else 0.0


def saturation(
    tf: NDArray[np.integer], length: NDArray[np.integer], average: float
) -> NDArray[np.float64]:
    """A term's weight in a chunk, before it is multiplied by the term's idf."""
    return np.asarray(tf / (tf + K1 * (1 - B + B * length / average)), np.float64)
