# target: oneflow:graph
# logsumexp(float32) gives nan, not inf
# Seen on oneflow 0.9.0 (numpy 1.23.5, python 3.10.13).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import numpy as np
import oneflow as flow


def f(x):
    return flow.logsumexp(x, dim=(1,))


def inputs():
    return [(flow.tensor(np.array([[[[float("inf")]]]], "float32")),)]


if __name__ == "__main__":
    def run_graph(function, arguments):
        """nn.Graph takes only tensors, and is built for one set of shapes."""

        class Graph(flow.nn.Graph):

            def build(self, *tensors):
                lazy = iter(tensors)
                return function(*(next(lazy) if flow.is_tensor(x) else x for x in arguments))
        return Graph()(*filter(flow.is_tensor, arguments))

    def check():
        compiled = lambda *given: run_graph(f, given)
        arguments = next(iter(inputs()))
        result = compiled(*arguments)
        value = result
        array = (value.float() if value.dtype == flow.bfloat16 else value).numpy() if flow.is_tensor(value) else np.asarray(value)
        actual = array[0, 0, 0].item()
        print("expected: inf in result[0, 0, 0]")
        print("actual:  ", actual)
        return 0 if actual == np.inf else 1

    sys.exit(check())
