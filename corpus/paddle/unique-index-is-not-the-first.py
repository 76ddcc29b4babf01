# target: paddle:eager
# unique_all(int64) gives 16, not 0
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import paddle


def f(x):
    return paddle.unique(x, True, True, True, axis=0, dtype=paddle.int64)


def inputs():
    return [(paddle.to_tensor(np.full((32,), 1), paddle.int64),)]


if __name__ == "__main__":
    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result[1]
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: 0 in result[1][0]")
        print("actual:  ", actual)
        return 0 if actual == 0 else 1

    sys.exit(check())
