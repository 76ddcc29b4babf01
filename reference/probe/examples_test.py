"""Every operator of the table against its meaning in NumPy."""

import pytest

from .client import apply, as_list
from .examples import EXAMPLES
from .row_examples import ROW_EXAMPLES
from .ufuncs import UFUNCS

CALLS = EXAMPLES + ROW_EXAMPLES


def test_every_operator_has_a_check(probe):
    assert probe.operators() == {example.name for example in CALLS} | set(UFUNCS)


@pytest.mark.filterwarnings("ignore:Mean of empty slice")
@pytest.mark.parametrize("example", CALLS, ids=lambda example: example.name)
def test_result(probe, example):
    call = apply(example.name, *example.arguments, form=example.form)
    results = as_list(probe.evaluate(example.dialect, call))
    expected = as_list(example.meaning(*example.arguments))
    assert len(results) == len(expected)
    for allowed, values in zip(results, expected):
        allowed.assert_allows(values)
        assert allowed.width() < 1e-11
