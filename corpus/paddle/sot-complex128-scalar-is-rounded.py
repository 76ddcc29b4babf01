# target: paddle:sot
# add(complex128, Python float) gives 1.0588235296308994, not 1.0588235294117647
# Seen on paddle 3.3.1 (device cpu, numpy 2.4.6, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import os
    import sys

    os.environ["MIN_GRAPH_SIZE"] = "0"
    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def f(x, y):
    return x + y


def inputs():
    return [(paddle.to_tensor([complex(1.0, 0.0)], paddle.complex128), 0.058823529411764705)]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        compiled = paddle.jit.to_static(f, full_graph=False)
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[0].real.item()
        print("expected: 1.0588235294117647 in result[0].real")
        print("actual:  ", actual)
        return 0 if actual == 1.0588235294117647 else 1

    sys.exit(check())
