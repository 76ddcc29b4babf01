"""Faults put into the real inductor as it is imported, and what a finding then says of them."""

import json
import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

WRONG_LOWERING = "for op in aten.sin.op_overloads(): lowerings[op] = lowerings[aten.cos.default]"
WRONG_DECOMPOSITION = "decompositions[aten.sinc.default] = torch.cos"
WRONG_FROM_THE_CACHE = """
def _wrong(load=CompiledFxGraph.after_deserialization):
    def after_deserialization(graph, *arguments):
        path = load(graph, *arguments)
        call = graph.current_callable
        graph.current_callable = lambda inputs: [output + 1 for output in call(inputs)]
        return path
    return after_deserialization
CompiledFxGraph.after_deserialization = _wrong()
"""


def first_finding(tensorsift, python, operator, *flags):
    target = ["--target", "torch:inductor", "--python", python, *flags]
    _, summary = tensorsift.fuzz(*target, "--ops", f"torch.{operator}", "--runs", 2)
    return summary["findings"][0]


@pytest.mark.parametrize(
    ("module", "code", "operator", "culprit"),
    [
        ("lowering", WRONG_LOWERING, "sin", "lowering of sin"),
        ("decomposition", WRONG_DECOMPOSITION, "sinc", "decomposition of aten.sinc"),
    ],
    ids=["lowering", "decomposition"],
)
def test_a_finding_names_what_is_at_fault(
    tensorsift, planted, tmp_path, module, code, operator, culprit
):
    finding = first_finding(tensorsift, planted(f"torch._inductor.{module}", code), operator)
    folder = (tmp_path / "out" / finding["reproducer"]).parent
    assert json.loads((folder / "details.json").read_text())["culprit"] == culprit
    assert f"Right without: `{culprit}`" in (folder / "issue.md").read_text()


def test_a_fault_of_the_warm_cache_shows_from_an_empty_one(
    tensorsift, planted, python_of, tmp_path
):
    python = planted("torch._inductor.output_code", WRONG_FROM_THE_CACHE)
    finding = first_finding(tensorsift, python, "sin", "--option", "cache=warm")
    reproducer = tmp_path / "out" / finding["reproducer"]
    variables = {**os.environ, "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "empty")}
    statuses = [
        subprocess.run([one, reproducer], env=variables, stdout=sys.stderr).returncode
        for one in (python, python_of("torch"))
    ]
    assert statuses == [1, 0]


def test_a_search_without_codegen_confirms_under_the_whole_compiler(tensorsift, planted, tmp_path):
    python = planted("torch._inductor.lowering", WRONG_LOWERING)
    finding = first_finding(tensorsift, python, "sin", "--option", "codegen=false")
    assert (finding["state"], finding["stage"]) == ("new", "torch:inductor")
    assert 'backend="inductor"' in (tmp_path / "out" / finding["reproducer"]).read_text()
