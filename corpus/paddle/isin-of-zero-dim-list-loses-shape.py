# target: paddle:eager
# isin(float32, float32) gives (), not (1, 1)
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return paddle.isin(x, y)


def inputs():
    return [(paddle.to_tensor([[1.0]], paddle.float32), paddle.to_tensor(1.0, paddle.float32))]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        actual = tuple(getattr(result, "shape", ()))
        print("expected: (1, 1) as the shape of result")
        print("actual:  ", actual)
        return 0 if actual == (1, 1) else 1

    sys.exit(check())
