# target: engine:eager
# threshold(float32) has gradient 0.0, not [0.24999973, 0.25000027]
# Seen on engine embedded (numpy 2.4.6, python 3.11.7).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

from tensorsift import engine


def f(x):
    return engine.threshold(x, float("nan"), 1)


def inputs():
    return [(engine.to_tensor(engine.to_tensor([1.0], engine.float32), stop_gradient=False),)]


if __name__ == "__main__":
    import types
    import numpy as np

    def flatten(value):
        if isinstance(value, types.SimpleNamespace):
            value = vars(value)
        if not isinstance(value, (tuple, list, dict)):
            return [value]
        items = value.values() if isinstance(value, dict) else value
        return [leaf for item in items for leaf in flatten(item)]

    def weights(shape):
        return np.array((1 + np.arange(np.prod(shape, dtype=int)) % 7) / 4).reshape(tuple(shape))

    def backward(function, arguments, result):
        def differentiable(values):
            return [x for x in values if isinstance(x, engine.Tensor) and not x.stop_gradient]

        wanted = differentiable(arguments)
        outputs = [y for y in differentiable(flatten(result)) if "float" in repr(y.dtype)]
        seeds = [engine.to_tensor(weights(y.shape), y.dtype) for y in outputs]
        by_identity = dict(zip(map(id, wanted), engine.grad(outputs, wanted, seeds)))
        return [by_identity.get(id(x)) for x in arguments]

    def check():
        arguments = next(iter(inputs()))
        result = f(*arguments)
        gradients = backward(f, arguments, result)
        value = gradients[0]
        array = value.numpy() if isinstance(value, engine.Tensor) else np.asarray(value)
        actual = 0.0 if value is None else array[0].item()
        print("expected: 0.2499997317790985 to 0.2500002682209015 in gradients[0][0]")
        print("actual:  ", actual)
        return 0 if 0.2499997317790985 <= actual <= 0.2500002682209015 else 1

    sys.exit(check())
