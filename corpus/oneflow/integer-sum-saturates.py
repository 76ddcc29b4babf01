# target: oneflow:eager
# add(int32, int32) gives 2147483520, not -858993462
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return x + x


def inputs():
    return [(flow.tensor(np.array([1717986917], "int32")),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.float() if value.dtype == flow.bfloat16 else value).numpy() if flow.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: -858993462 in result[0]")
        print("actual:  ", actual)
        return 0 if actual == -858993462 else 1

    sys.exit(check())
