# target: jax:eager
# mul(float32, bool) gives 0.0, not -0.0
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


def f(x, y):
    return x * y


def inputs():
    return [(jnp.array([-7.1], dtype=jnp.float32), jnp.array([False], dtype=jnp.bool_))]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = np.asarray(value)
        actual = array[0].item()
        print("expected: -0.0 in result[0]")
        print("actual:  ", actual)
        return 0 if actual == -0.0 and np.signbit(actual) else 1

    sys.exit(check())
