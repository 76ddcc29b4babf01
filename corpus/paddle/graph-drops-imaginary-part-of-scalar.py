# target: paddle:ast
# add(complex64, Python complex) gives 0.0, not -0.5
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x):
    return x + complex(2.0, -0.5)


def inputs():
    return [(paddle.to_tensor([complex(1.0, 0.0)], paddle.complex64),)]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=True)
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[0].imag.item()
        print("expected: -0.5 in result[0].imag")
        print("actual:  ", actual)
        return 0 if actual == -0.5 else 1

    sys.exit(check())
