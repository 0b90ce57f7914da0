"""Every case of tests/corpus, through the command, against NumPy."""

import pytest
from corpus import Case, cases


@pytest.mark.parametrize("backend", ["cpu", "reference"])
@pytest.mark.parametrize("folder", cases("kernels", "lookalikes"))
def test_result_is_numpys(rewarp, folder, backend):
    case = Case.load(folder)
    for symbols in case.sizes:
        # The edge cases are the same at every size.
        edges = [] if symbols is case.sizes[0] and backend == "cpu" else ["--no-edge-cases"]
        case.check(rewarp, symbols, backend, *edges)


@pytest.mark.parametrize("folder", cases("faults"))
def test_fault_is_found_on_its_line(rewarp, folder):
    case = Case.load(folder)
    marked = [number for number, line in enumerate(case.source.read_text().splitlines(), 1) if "// fault" in line]
    flags = ["--timeout=5"] if case.reference["FAULT"] == "timeout" else []
    result = case.run(rewarp, case.sizes[0], case.inputs(case.sizes[0]), *flags)
    assert result.status == 1
    assert result.json["passed"] is False
    assert result.error["code"] == case.reference["FAULT"]
    assert result.error["line"] in marked
    assert not list(rewarp.folder.glob("*.out.npy"))
