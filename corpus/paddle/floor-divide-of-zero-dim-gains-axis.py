# target: paddle:eager
# floor_divide(float32, Python float) gives (1,), not ()
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle

v0 = -3.0


def f(x):
    return x // v0


def inputs():
    return [(paddle.to_tensor(1.0, paddle.float32),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        actual = tuple(getattr(result, "shape", ()))
        print("expected: () as the shape of result")
        print("actual:  ", actual)
        return 0 if actual == () else 1

    sys.exit(check())
