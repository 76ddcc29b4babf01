# target: oneflow:eager
# lt(float32, np.bool) raises TypeError: Error: less(): received an invalid combination of arguments. The valid signatur...
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return x < np.bool_(False)


def inputs():
    return [(flow.tensor(np.array([1.0], "float32")),)]


if __name__ == "__main__":
    def check():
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
