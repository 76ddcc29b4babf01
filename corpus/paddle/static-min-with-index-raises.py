# target: paddle:ast
# min_with_index(float32) on a later call raises TypeError: (InvalidType) Check data type error for op: min_with_index, input: x, x.dtype: ...
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return paddle.compat.min(x, dim=0, keepdim=True)


def inputs():
    return [
        (paddle.to_tensor([2.938736e-39, 0.2, float("inf"), 5.421011e-20, 2147483648.0, -2147483648.0, float("inf")], paddle.float32),),
        (paddle.to_tensor([-2.0747151], paddle.float32),),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=True)
        arguments = next(iter(inputs()))
        print("expected: no error")
        try:
            result = compiled(*arguments)
            shown = repr(result)
        except Exception as error:
            print("actual:  ", type(error).__name__, error)
            return 1
        print("actual:  ", shown)
        return 0

    sys.exit(check())
