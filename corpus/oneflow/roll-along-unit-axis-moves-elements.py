# target: oneflow:eager
# roll(float32) gives 0.0, not 1.0
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.roll(x, -3, -1)


def inputs():
    return [(flow.tensor(np.array([[[[1.0], [0.0]]]], "float32")),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.float() if value.dtype == flow.bfloat16 else value).numpy() if flow.is_tensor(value) else np.asarray(value)
        actual = array[0, 0, 0, 0].item()
        print("expected: 1.0 in result[0, 0, 0, 0]")
        print("actual:  ", actual)
        return 0 if actual == 1.0 else 1

    sys.exit(check())
