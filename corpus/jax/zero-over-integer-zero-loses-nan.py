# target: jax:jit
# div(Python int, int64), mul(float64, Python int) gives 0.0, not nan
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

v0 = 4


def f(x):
    return (0 / x) * v0


def inputs():
    return [(jnp.array([0], dtype=jnp.int64),)]


if __name__ == "__main__":
    def check():
        compiled = jax.jit(f)
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = np.asarray(value)
        actual = array[0].item()
        print("expected: nan in result[0]")
        print("actual:  ", actual)
        return 0 if actual != actual else 1

    sys.exit(check())
