# target: paddle:eager
# []=(float32, float32) gives 1.0, not 2.0
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import paddle


def f(x, y):
    x[-1, -3:-4] = y
    return x


def inputs():
    return [
        (paddle.to_tensor(np.full((3, 3), 2.0), paddle.float32), paddle.to_tensor([1.0], paddle.float32)),
    ]


if __name__ == "__main__":
    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[2, 0].item()
        print("expected: 2.0 in result[2, 0]")
        print("actual:  ", actual)
        return 0 if actual == 2.0 else 1

    sys.exit(check())
