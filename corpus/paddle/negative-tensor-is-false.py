# target: paddle:eager
# f gives 2.0, not 1.0
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y, z):
    if y:
        v0 = z
    else:
        v0 = x + x
    return v0


def inputs():
    return [
        (paddle.to_tensor([1.0], paddle.float32), paddle.to_tensor([-3.8927677], paddle.float32), paddle.to_tensor([1.0], paddle.float32)),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: 1.0 in result[0]")
        print("actual:  ", actual)
        return 0 if actual == 1.0 else 1

    sys.exit(check())
