# target: engine:eager
# pow(float64, float64) gives inf, not 0.0
# Seen on engine embedded (numpy 2.4.6, python 3.11.7).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

from tensorsift import engine


def f(x, y):
    return x ** y


def inputs():
    return [
        (engine.to_tensor([float("-inf")], engine.float64), engine.to_tensor([-9223372036854775808.0], engine.float64)),
    ]


if __name__ == "__main__":
    import numpy as np

    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = value.numpy() if isinstance(value, engine.Tensor) else np.asarray(value)
        actual = array[0].item()
        print("expected: 0.0 in result[0]")
        print("actual:  ", actual)
        return 0 if actual == 0.0 and not np.signbit(actual) else 1

    sys.exit(check())
