# target: paddle:eager
# frobenius_norm(float32) gives nan, not inf
# Seen on paddle 2.6.2 (device cpu, numpy 1.26.4, python 3.11.7, vector_isa AVX).
# Exits 1 while the bug is there, 0 once it is gone, and 2 if it cannot run.
if __name__ == "__main__":
    import sys

    sys.excepthook = lambda *error: (sys.__excepthook__(*error), sys.exit(2))

import paddle


def legacy_op(name, outputs, **given):
    # `outputs` has each slot's dtype. Capitalized keywords are inputs; the rest are attributes.
    if paddle.framework.in_pir_mode():
        raise TypeError("a legacy op is not supported in static graph mode with the new IR")
    variable = paddle.static.Variable
    if paddle.in_dynamic_mode():
        # Eager ops have no slots for attributes, so Paddle's own functions read such tensors too.
        given.update({key: int(given[key]) for key in given.keys() & {"axis"}})
        given.update({key: [int(n) for n in given[key]] for key in given.keys() & {"shape"}})
    elif isinstance(given.get("axis"), variable):
        given["Axis"] = given.pop("axis")
    elif isinstance(given.get("shape"), variable):
        given["ShapeTensor"] = given.pop("shape")
    elif any(isinstance(extent, variable) for extent in given.get("shape", ())):
        given["ShapeTensorList"] = given.pop("shape")
    inputs = {key: given.pop(key) for key in list(given) if key[0].isupper()}
    helper = paddle.base.layer_helper.LayerHelper(name)
    new = helper.create_variable_for_type_inference
    results = {slot: new(dtype, not name.endswith("norm")) for slot, dtype in outputs.items()}
    helper.append_op(type=name, inputs=inputs, outputs=results, attrs=given)
    return tuple(results.values()) if len(results) > 1 else results.popitem()[1]


def f(x):
    return legacy_op('frobenius_norm', dict(Out=x.dtype), X=x, dim=list((-2, 2)))


def inputs():
    return [
        (paddle.to_tensor([[[1.0]], [[1.0]], [[1.0]], [[1.0]], [[-0.22811723]], [[0.81477475]], [[float("inf")]], [[-0.23108773]]], paddle.float32),),
    ]


def expected():
    return [paddle.to_tensor([1.0, 1.0, 1.0, 1.0, 0.22811723, 0.81477475, float("inf"), 0.23108773])]


if __name__ == "__main__":
    import numpy as np

    def check():
        paddle.set_device("cpu")
        arguments = next(iter(inputs()))
        result = f(*arguments)
        value = result
        array = (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy() if paddle.is_tensor(value) else np.asarray(value)
        actual = array[6].item()
        print("expected: inf in result[6]")
        print("actual:  ", actual)
        return 0 if actual == np.inf else 1

    sys.exit(check())
