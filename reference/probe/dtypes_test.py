"""The numpy dialect's other operators in every dtype, on special values, against NumPy itself."""

import numpy as np
import pytest

from .client import UnmodelledError, apply
from .examples import EXAMPLES
from .values import DTYPES, special_values

FIRST_EXAMPLES = {
    example.name: example
    for example in reversed(EXAMPLES)
    if example.dialect == "numpy" and getattr(example.arguments[0], "dtype", None) == np.float64
}


@pytest.mark.parametrize("name", FIRST_EXAMPLES)
def test_special_values_in_every_dtype(probe, name):
    example = FIRST_EXAMPLES[name]
    random = np.random.default_rng(4)
    modelled = 0
    for dtype in DTYPES * 2:
        arguments = [
            random.choice(special_values(dtype), argument.shape)
            if getattr(argument, "dtype", None) == np.float64
            else argument
            for argument in example.arguments
        ]
        try:
            allowed = probe.evaluate("numpy", apply(name, *arguments, form=example.form))
        except UnmodelledError:
            continue
        allowed.assert_allows(example.meaning(*arguments), arguments)
        modelled += 1
    assert modelled >= 6
