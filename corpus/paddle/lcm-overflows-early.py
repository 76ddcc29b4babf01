# target: paddle:eager
# lcm(int32, int32) gives 2, not 2147483646
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return paddle.lcm(x, y)


def inputs():
    return [(paddle.to_tensor([2], paddle.int32), paddle.to_tensor([2147483646], paddle.int32))]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: 2147483646 in result[0]")
        print("actual:  ", actual)
        return 0 if actual == 2147483646 else 1

    sys.exit(check())
