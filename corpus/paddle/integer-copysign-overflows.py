# target: paddle:eager
# copysign(int64, int64) gives -9223372036854775808, not 9223372036854775807
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return paddle.copysign(x, y)


def inputs():
    return [
        (paddle.to_tensor([9223372036854775807], paddle.int64), paddle.to_tensor([1], paddle.int64)),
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
        print("expected: 9223372036854775807 in result[0]")
        print("actual:  ", actual)
        return 0 if actual == 9223372036854775807 else 1

    sys.exit(check())
