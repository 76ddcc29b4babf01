# target: paddle:eager
# div(bool, bool) gives bool, not float32
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return x / y


def inputs():
    return [(paddle.to_tensor([True], paddle.bool), paddle.to_tensor([True], paddle.bool))]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        dtype = value.dtype if hasattr(value, "dtype") else np.asarray(value).dtype
        actual = str(dtype).split(".")[-1]
        print("expected: float32 as the dtype of result")
        print("actual:  ", actual)
        return 0 if actual == "float32" else 1

    sys.exit(check())
