# target: paddle:eager
# copysign(float32, np.float32) raises ValueError: (InvalidArgument) copysign(): argument 'y' (position 1) must be Tensor, but go...
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import paddle


def f(x):
    return paddle.copysign(x, np.float32(0.0))


def inputs():
    return [(paddle.to_tensor([1.0], paddle.float32),)]


if __name__ == "__main__":
    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        print("expected: no error")
        try:
            result = f(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
