# target: paddle:eager
# pow(float64, Python float) gives 4.924577490613348, not [4.92457765337966, 4.924577653379669]
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return x ** 2.3


def inputs():
    return [(paddle.to_tensor([2.0], paddle.float64),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[0].item()
        print("expected: 4.92457765337966 to 4.924577653379669 in result[0]")
        print("actual:  ", actual)
        return 0 if 4.92457765337966 <= actual <= 4.924577653379669 else 1

    sys.exit(check())
