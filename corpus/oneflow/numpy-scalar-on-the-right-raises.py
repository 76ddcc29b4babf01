# target: oneflow:eager
# add(float32, np.float32) raises RuntimeError: Error: The object is not scalar, but is numpy.float32
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x, y):
    v0 = x + y


def inputs():
    return [(flow.tensor(np.array([1.0], "float32")), np.float32(1.0))]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        print("expected: no error")
        try:
            result = f(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
