"""When an exported program serves another call, and what it leaves behind."""

import sys
from pathlib import Path

import pytest
import torch

sys.path.insert(0, str(Path(__file__).parents[2] / "targets" / "python"))

from tensorsift_worker.adapters.torch_export import exported, in_onnxruntime, reloaded


def branches(x):
    return x * x.shape[0] if x.shape[0] < 8 else -x


@pytest.mark.parametrize(("dynamic", "counts"), [(False, [1, 1, 2, 3, 4]), (True, [1, 1, 1, 2, 3])])
def test_a_program_is_called_at_the_sizes_that_it_declares(dynamic, counts):
    programs = []

    def deploy(program, model):
        programs.append(program)
        return reloaded(program, model)

    function = exported(branches, deploy, dynamic)
    for size, count in zip([3, 3, 5, 9, 1], counts):
        x = torch.arange(size) + 1.0
        assert (function(x).tolist(), len(programs)) == (branches(x).tolist(), count)


def test_the_buffers_of_a_loaded_program_reach_the_model():
    norm = torch.nn.BatchNorm1d(2)
    function = exported(norm, reloaded)
    for _ in range(2):
        function(torch.eye(2))
    assert norm.num_batches_tracked == 2


def test_onnx_gives_back_what_is_no_real_tensor():
    def mixed(x):
        return {"same": x, "rest": [None, x.shape[0], torch.complex(x, -x)]}

    function = exported(mixed, in_onnxruntime, dynamic=True)
    for size in (3, 5):
        torch.testing.assert_close(function(x := torch.rand(size)), mixed(x))
