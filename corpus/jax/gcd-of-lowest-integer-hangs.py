# target: jax:eager
# gcd(int8, int8) hangs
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
    v0 = jnp.gcd(x, y)
    return v0


def inputs():
    return [(jnp.array([-128], dtype=jnp.int8), jnp.array([12], dtype=jnp.int8))]


if __name__ == "__main__":
    import contextlib
    import subprocess

    def check():
        if sys.argv[1:] == ["child"]:
            for arguments in inputs():
                with contextlib.suppress(Exception):
                    result = f(*arguments)
                    repr(result)
            return 0
        print("expected: ends within 15 s")
        try:
            status = subprocess.run([sys.executable, __file__, "child"], timeout=15).returncode
        except subprocess.TimeoutExpired:
            print("actual:   still running")
            return 1
        print("actual:  ", f"signal {-status}" if status < 0 else f"exit status {status}")
        return status if status in (0, 2) else 1

    sys.exit(check())
