"""NumPy's dtypes, and the values in each at which operators tend to go wrong."""

import numpy as np

DTYPES = [np.dtype(code) for code in "?BbhiqefdFD"]


def special_values(dtype):
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        values = [0, 1, 2, 7, 100, -1, -7, limits.min, limits.max]
        return np.array([value for value in values if value >= limits.min], dtype)
    if dtype.kind == "c":
        return np.array([0, 1j, 1.5 - 2j, -0.1 + 7j, 1e30, 1e-30j, np.inf, np.nan], dtype)
    limits = np.finfo(dtype)
    sizes = [0, limits.smallest_subnormal, 0.1, 0.5, 1, 2.5, 3, limits.max, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan], dtype)
