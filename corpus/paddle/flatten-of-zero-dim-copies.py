# target: paddle:eager
# flatten(float32) gives separate memory, not shared memory
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return paddle.flatten(x)


def inputs():
    return [(paddle.to_tensor(1.0, paddle.float32),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        a, b = result, arguments[0]
        actual = a._is_shared_buffer_with(b)
        print("expected: True (result shares memory with arguments[0])")
        print("actual:  ", actual)
        return 0 if actual == True else 1

    sys.exit(check())
