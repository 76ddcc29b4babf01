# target: paddle:sot
# add(bool, Python bool) gives int64, not bool
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["MIN_GRAPH_SIZE"] = "0"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return x + y


def inputs():
    return [(paddle.to_tensor([True], paddle.bool), True)]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=False)
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: bool as the dtype of result")
        print("actual:  ", actual)
        return 0 if actual == "bool" else 1

    sys.exit(check())
