# target: oneflow:eager
# logsigmoid(float32) gives -inf, not [-1.0000005e+30, -9.9999956e+29]
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.nn.functional.logsigmoid(x)


def inputs():
    return [(flow.tensor(np.array([-1e+30], "float32")),)]


if __name__ == "__main__":
    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.float() if value.dtype == flow.bfloat16 else value).numpy() if flow.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: -1.0000004683946486e+30 to -9.999995617002839e+29 in result[0]")
        print("actual:  ", actual)
        return 0 if -1.0000004683946486e+30 <= actual <= -9.999995617002839e+29 else 1

    sys.exit(check())
