# target: jax:eager
# cbrt(float32) gives -5.5951735e-16, not [-0.0, 1.4323651e-13]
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
    return jnp.cbrt(x)


def inputs():
    return [(jnp.array([2.938736e-39], dtype=jnp.float32),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = np.asarray(value)
        actual = array[0].item()
        print("expected: -0.0 to 1.432365104346925e-13 in result[0]")
        print("actual:  ", actual)
        return 0 if -0.0 <= actual <= 1.432365104346925e-13 else 1

    sys.exit(check())
