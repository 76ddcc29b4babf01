# target: paddle:ast
# log2(int64), le(float32, float32) raises ValueError: min() arg is an empty sequence
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import paddle


def f(x, y):
    return paddle.log2(x) <= y


def inputs():
    return [
        (paddle.to_tensor(np.full((0, 1), 0), paddle.int64), paddle.to_tensor([[0.18715371]], paddle.float32)),
    ]


if __name__ == "__main__":
    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=True)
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
