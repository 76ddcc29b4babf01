# target: paddle:sot
# range(Python int), div(bool, Python int), div(float32, Python int) on a later call raises InnerError: float division by zero
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["MIN_GRAPH_SIZE"] = "0"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return [x / i0 for i0 in range(3)]


def inputs():
    return [
        (paddle.to_tensor([True, False, False], paddle.bool),),
        (paddle.to_tensor([3.4028234663852886e+38, -88.72284, 0.49999997], paddle.float32),),
        (paddle.to_tensor([-0.0, -2.0, float("inf")], paddle.float32),),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=False)
        arguments = next(iter(inputs()))
        print("expected: no error")
        try:
            result = compiled(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
