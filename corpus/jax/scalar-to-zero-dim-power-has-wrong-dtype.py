# target: jax:eager
# pow(Python int, int32) gives int64, not int32
# Seen on jax 0.10.2 (device cpu, numpy 2.4.6, python 3.11.7).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["JAX_ENABLE_X64"] = "1"
    os.environ["JAX_PLATFORMS"] = "cpu"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import jax
import jax.numpy as jnp


def f(x):
    return 2 ** x


def inputs():
    return [(jnp.array(1, dtype=jnp.int32),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: int32 as the dtype of result")
        print("actual:  ", actual)
        return 0 if actual == "int32" else 1

    sys.exit(check())
