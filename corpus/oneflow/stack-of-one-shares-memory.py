# target: oneflow:eager
# stack(float32) gives shared memory, not separate memory
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.stack([x])


def inputs():
    return [(flow.tensor(np.array([1.0], "float32")),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        a, b = result, arguments[0]
        if isinstance(a, np.ndarray) or isinstance(b, np.ndarray):
            a = a if isinstance(a, np.ndarray) else a.numpy()
            b = b if isinstance(b, np.ndarray) else b.numpy()
            actual = np.may_share_memory(a, b)
        else:
            actual = np.may_share_memory(a.numpy(), b.numpy())
        print("expected: False (result shares memory with arguments[0])")
        print("actual:  ", actual)
        return 0 if actual == False else 1

    sys.exit(check())
