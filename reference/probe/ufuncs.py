"""The elementwise operators that NumPy has, with its function for each."""

import numpy as np

_SAME_NAME = """
abs sign square nan_to_num floor ceil trunc sqrt cbrt reciprocal exp exp2 expm1 log log2 log10
log1p sin cos tan sinh cosh tanh deg2rad rad2deg isnan isinf isfinite signbit logical_not
zeros_like ones_like add floor_divide remainder fmod maximum minimum fmax fmin hypot copysign
logaddexp gcd lcm bitwise_and bitwise_or bitwise_xor left_shift right_shift logical_and logical_or
logical_xor"""

UFUNCS = {
    **{name: getattr(np, name) for name in _SAME_NAME.split()},
    "neg": np.negative,
    "round": np.rint,
    "asin": np.arcsin,
    "acos": np.arccos,
    "atan": np.arctan,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
    "bitwise_not": np.invert,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "pow": np.power,
    "atan2": np.arctan2,
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
