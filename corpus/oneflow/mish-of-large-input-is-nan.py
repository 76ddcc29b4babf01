# target: oneflow:eager
# mish(float32) gives nan, not [99999.89, 100000.11]
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.nn.functional.mish(x)


def inputs():
    return [(flow.tensor(np.array([1e+05], "float32")),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.float() if value.dtype == flow.bfloat16 else value).numpy() if flow.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: 99999.890625 to 100000.109375 in result[0]")
        print("actual:  ", actual)
        return 0 if 99999.890625 <= actual <= 100000.109375 else 1

    sys.exit(check())
