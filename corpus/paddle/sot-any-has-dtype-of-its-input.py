# target: paddle:sot
# any(float32), Tensor.dtype gives float32, not bool
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["MIN_GRAPH_SIZE"] = "0"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return paddle.any(x).dtype


def inputs():
    return [(paddle.to_tensor([1.0], paddle.float32),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=False)
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        actual = result
        print("expected: paddle.bool")
        print("actual:  ", actual)
        return 0 if actual == paddle.bool else 1

    sys.exit(check())
