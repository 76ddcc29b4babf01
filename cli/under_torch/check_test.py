"""`tensorsift.check`. ../own_code_test.py runs these under PyTorch's interpreter."""

import collections
import random
import textwrap
from functools import partial

import numpy as np
import pytest
import tensorsift
import torch
import torch.nn.functional as F

check = partial(tensorsift.check, seed=1)


def rows(dtype=torch.float32, **keywords):
    return torch.linspace(0.5, 3, 32, dtype=dtype, **keywords).view(4, 8)


def failure(*arguments, **keywords):
    with pytest.raises(AssertionError) as caught:
        check(*arguments, **keywords)
    return str(caught.value)


def pasted(message):
    return textwrap.dedent(message.split("\n\n")[1])


def row_sum(x):
    return x.sum(-1)


def skips_the_second_block(x):
    return x[..., :64].sum(-1)


def assumes_contiguous(x):
    return x.as_strided(x.shape, torch.empty(x.shape).stride(), x.storage_offset()).sum(-1)


def ignores_the_offset(x):
    return x.as_strided(x.shape, x.stride(), 0).sum(-1)


def overflows(x):
    return x.exp().log().sum(-1)


def clobbers(x):
    total = x.sum(-1)
    x[0, 0] = 0
    return total


def has_half_a_gradient(x):
    return ((x + x.detach()) / 2).sum(-1)


@pytest.mark.parametrize(
    ("function", "example", "shown"),
    [
        (skips_the_second_block, rows(), "(1, 65)"),
        (assumes_contiguous, rows(), "x0 = "),
        (ignores_the_offset, rows(), "gives"),
        (overflows, rows(), "inf"),
        (clobbers, rows(), "leaves"),
        (has_half_a_gradient, rows(requires_grad=True), "x0.grad"),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_bug_comes_with_code_that_shows_it(function, example, shown):
    before = example.clone()
    message = failure(function, row_sum, examples=[(example,)])
    assert shown in message
    assert torch.equal(example, before)
    assert failure(function, row_sum, examples=[(example,)]) == message
    with pytest.raises(AssertionError, match=function.__name__):
        exec(pasted(message), dict(globals()))
    exec(pasted(message), {**globals(), function.__name__: row_sum})


def test_a_bug_of_the_very_example_is_found():
    def function(x):
        return x.sum(-1) + (x == 0.5).any() * (x == 3).any() * (x.shape == (4, 8))

    assert "examples[0][0]" in failure(function, row_sum, examples=[(rows(),)], runs=3)


def test_equal_sizes_stay_equal_and_all_of_them_vary():
    seen = set()

    def function(pair, width, settings):
        x, y = pair
        assert x.shape[1] == y.shape[0] == width
        seen.add((*x.shape, y.shape[1]))
        return [(x @ y) * settings["scale"]]

    def reference(pair, width, settings):
        return (pair[0] @ pair[1] * settings["scale"],)

    check(function, reference, examples=[([rows(), torch.ones(8, 3)], 8, {"scale": 2.0})])
    assert all(len({shape[axis] for shape in seen}) > 10 for axis in range(3))


def test_other_dtypes_are_tried_only_if_asked():
    def function(x):
        return x.float().sum(-1)

    check(function, row_sum, examples=[(rows(),)], runs=10)
    assert "float16" in failure(function, row_sum, examples=[(rows(),)], dtypes=[torch.float16])


def test_what_the_reference_refuses_is_skipped():
    def reference(x):
        assert x.is_contiguous()
        return x.sum(-1)

    check(assumes_contiguous, reference, examples=[(rows(),)])


WEIGHT = torch.ones(8, 2)


@pytest.mark.parametrize(
    ("function", "reference", "why"),
    [
        (row_sum, lambda x: x.no_such_method(), "no_such_method"),
        (torch.rand_like, torch.randn_like, "random"),
        (lambda x: x.float() @ WEIGHT, lambda x: x @ WEIGHT, "no input of torch.float16"),
    ],
)
def test_a_check_that_judged_nothing_fails(function, reference, why):
    message = failure(function, reference, examples=[(rows(),)], dtypes=[torch.float16], runs=6)
    assert "judged" in message
    assert why in message


def test_a_small_gradient_of_a_long_axis_is_judged():
    example = (torch.linspace(-3, 3, 4096).view(2, -1).requires_grad_(),)
    softmax = partial(torch.softmax, dim=-1)
    assert "grad" in failure(
        lambda x: softmax(x.detach()) + 0 * x, softmax, examples=[example], runs=0
    )


def test_tensors_are_seen_inside_named_tuples_and_results_inside_objects():
    def function(pair):
        return torch.distributions.Normal(skips_the_second_block(pair.x), 1)

    def reference(pair):
        return torch.distributions.Normal(row_sum(pair.x), 1)

    example = (collections.namedtuple("Pair", "x y")(rows(), None),)
    assert "(1, 65)" in failure(function, reference, examples=[example])


SOUND = {
    "base 2": (
        lambda x: torch.exp2(x * 1.442695040888963 - x.logsumexp(-1, True) * 1.442695040888963),
        partial(torch.softmax, dim=-1),
    ),
    "tanh by sigmoid": (lambda x: 2 * torch.sigmoid(2 * x) - 1, torch.tanh),
    "backwards": (lambda x: x.flip(-1).cumsum(-1)[..., -1], row_sum),
    "by hand": (
        lambda x: (x - x.mean(-1, True)) / (x.var(-1, keepdim=True, correction=0) + 1e-5).sqrt(),
        lambda x: F.layer_norm(x, x.shape[-1:]),
    ),
}


@pytest.mark.parametrize("name", SOUND)
def test_rounding_is_no_bug(name):
    check(*SOUND[name], examples=[(rows(requires_grad=True),)])


class Scaled(torch.nn.Module):
    def __init__(self, share=1.0):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.linspace(1, 2, 8))
        self.share = share

    def forward(self, x):
        return x * (self.weight * self.share + self.weight.detach() * (1 - self.share))


def test_modules_are_compared_with_their_parameters_and_left_alone():
    module, example = Scaled(0.5), (rows(requires_grad=True),)
    assert "weight.grad" in failure(module, Scaled(), examples=[example])
    check(module, lambda x: x * module.weight, examples=[example], runs=10)
    check(module, Scaled(), examples=[(rows(),)], dtypes=[torch.bfloat16], runs=10)
    assert (module.weight.dtype, module.weight.grad) == (torch.float32, None)


def operator(name, kernel, fake):
    defined = torch.library.custom_op(
        f"checked::{name}", kernel, mutates_args=(), schema="(Tensor x) -> Tensor"
    )
    if fake:
        defined.register_fake(fake)
    return defined


def test_an_operator_is_held_to_its_registration():
    def right(x):
        return x.new_empty(x.shape[:-1])

    flags = {"examples": [(rows(),)], "runs": 20}
    check(operator("sound", row_sum, right), row_sum, **flags)
    check(operator("without_fake", row_sum, None), row_sum, **flags)
    operator("fixed_rows", row_sum, lambda x: x.new_empty(4))
    assert "fake kernel" in failure(torch.ops.checked.fixed_rows, row_sum, **flags)
    assert "schema" in failure(operator("writes", clobbers, right), clobbers, **flags)


def test_without_a_reference_the_compiled_function_is_compared():
    def backend(module, example_inputs):
        return lambda *arguments: [result + 1 for result in module(*arguments)]

    flags = {"examples": [(rows(),)], "runs": 2}
    check(Scaled(), backend="aot_eager", **flags)
    assert "backend=backend" in failure(row_sum, backend=backend, **flags)
    assert "no graph" in failure(lambda x: x, backend="eager", **flags)


def test_the_process_is_left_as_it_was():
    def state():
        generators = (
            random.getstate(),
            np.random.get_state()[1].tolist(),
            torch.get_rng_state().tolist(),
        )
        return generators, np.geterr(), torch.get_num_threads(), torch.is_grad_enabled()

    before = state()
    check(row_sum, row_sum, examples=[(rows(),)], runs=3)
    assert state() == before


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"examples": [rows()]}, "tuple of arguments"),
        ({"examples": []}, "empty"),
        ({"examples": [(1,)]}, "no tensor"),
        ({"examples": [(rows(),)], "dtypes": ["half"]}, "dtypes takes"),
        ({"examples": [(rows(),)], "seed": -1}, "seed"),
    ],
)
def test_a_mistake_in_the_call_is_named(keywords, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        check(row_sum, row_sum, **keywords)
