# target: paddle:eager
# add_n(float32, float32) gives (), not (3, 16, 3, 0)
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import paddle


def f(x):
    return paddle.add_n(x)


def inputs():
    return [
        ([paddle.to_tensor(np.full((3, 16, 3, 0), 0), paddle.float32), paddle.to_tensor(np.full((3, 16, 3, 0), 0), paddle.float32)],),
    ]


if __name__ == "__main__":
    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        actual = tuple(getattr(result, "shape", ()))
        print("expected: (3, 16, 3, 0) as the shape of result")
        print("actual:  ", actual)
        return 0 if actual == (3, 16, 3, 0) else 1

    sys.exit(check())
