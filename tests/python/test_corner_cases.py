"""rewarp's headers against NVIDIA's. Without a GPU both end in the interpreter, so its ops are not checked."""

import shutil

import pytest
from corner_cases import TABLES
from with_nvcc import ON_GPU

pytestmark = [pytest.mark.slow, pytest.mark.skipif(shutil.which("nvcc") is None, reason="nvcc is not on the PATH")]


@pytest.mark.parametrize("name", [name for name in TABLES if ON_GPU or name != "wmma_fragments"])
def test_the_answers_are_those_of_nvccs_build(rewarp, name):
    table = TABLES[name]
    expected = table.evaluate(rewarp, "nvcc" if ON_GPU else "nvcc-ptx")
    cases = list(zip(*(array.tolist() for array in table.operands.values()), strict=True))
    wrong = [
        f"on {backend}, {expression} at {case} is {got}, not {want}"
        for backend in ["reference", "ptx" if ON_GPU else "cpu"]
        for expression, row in table.evaluate(rewarp, backend).items()
        for case, got, want in zip(cases, row, expected[expression], strict=True)
        if not table.agree(got, want)
    ]
    assert not wrong, "\n".join(wrong)
