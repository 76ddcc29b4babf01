# target: jax:eager
# distribution of randint: '14.2% are at most 201326591, not 12.5%'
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


def draw(seed):
    key = jax.random.key(seed)
    x = jax.random.randint(key, [100000], 0, 1610612736, jnp.int32)
    return np.asarray(x)


def f():
    seed = 908
    sample = draw(seed)
    possible = np.sum((0 <= sample) & (sample < 1610612736))
    if not possible == sample.size == 100000:
        return f"{sample.size} values, of which {possible} are in range"
    for point, share in [
        (-1, 0.00000),
        (201326591, 0.12500),
        (402653183, 0.25000),
        (603979775, 0.37500),
        (805306367, 0.50000),
        (1006632959, 0.62500),
        (1207959551, 0.75000),
        (1409286143, 0.87500),
        (1610612735, 1.00000),
    ]:
        found = np.mean(sample <= point)
        # A right generator is ever this far off with a probability below 1e-09.
        if abs(found - share) > 0.0104:
            return f"{found:.1%} are at most {point}, not {share:.1%}"
    return "as promised"


def inputs():
    return [()]


def expected():
    return ["as promised"]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        actual = result
        print("expected: 'as promised'")
        print("actual:  ", actual)
        return 0 if actual == 'as promised' else 1

    sys.exit(check())
