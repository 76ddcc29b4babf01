# target: oneflow:eager
# flatten(float32) gives (), not (1,)
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.flatten(x)


def inputs():
    return [(flow.tensor(np.array(1.0, "float32")),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        actual = tuple(getattr(result, "shape", ()))
        print("expected: (1,) as the shape of result")
        print("actual:  ", actual)
        return 0 if actual == (1,) else 1

    sys.exit(check())
