"""torch-scatter against plain PyTorch."""

import pytest
import torch
import torch_scatter
from agreement import assert_agree

GROUPS, ROWS = 23, 200
REDUCTIONS = {"sum": "sum", "mean": "mean", "min": "amin", "max": "amax", "mul": "prod"}
# With one column a warp reduces a segment, and with more a thread does.
COLUMNS = pytest.mark.parametrize("columns", [1, 37])


def sorted_index():
    """Leaves a group empty."""
    index = torch.randint(GROUPS, (ROWS,), device="cuda").sort().values
    return index.masked_fill(index == 5, 6)


def offsets(index):
    return torch.searchsorted(index, torch.arange(GROUPS + 1))


def reference(source, index, reduce):
    start = source.new_full((GROUPS, source.size(1)), reduce == "mul")
    return start.scatter_reduce(0, index[:, None].expand_as(source), source, REDUCTIONS[reduce], include_self=False)


@COLUMNS
@pytest.mark.parametrize("reduce", REDUCTIONS)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_scatter(columns, reduce, dtype):
    index = sorted_index()[torch.randperm(ROWS)]
    assert_agree(
        lambda source: torch_scatter.scatter(source, index, 0, dim_size=GROUPS, reduce=reduce),
        lambda source: reference(source, index, reduce),
        torch.randn(ROWS, columns, dtype=dtype),
    )


def segment_coo(source, index, reduce):
    return torch_scatter.segment_coo(source, index, dim_size=GROUPS, reduce=reduce)


def segment_csr(source, index, reduce):
    return torch_scatter.segment_csr(source, offsets(index), reduce=reduce)


@COLUMNS
@pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
@pytest.mark.parametrize("segment", [segment_coo, segment_csr])
def test_segment(columns, reduce, segment):
    index = sorted_index()
    assert_agree(
        lambda source: segment(source, index, reduce),
        lambda source: reference(source, index, reduce),
        torch.randn(ROWS, columns),
    )


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.int32, torch.int64, torch.float16, torch.bfloat16])
def test_the_maximum_and_its_place(dtype):
    index, source = sorted_index(), (torch.randperm(ROWS)[:, None] + 1).to("cuda", dtype)
    expected = reference(source, index, "max")
    for largest, place in (
        torch_scatter.scatter_max(source, index, 0, dim_size=GROUPS),
        torch_scatter.segment_max_coo(source, index, dim_size=GROUPS),
        torch_scatter.segment_max_csr(source, offsets(index)),
    ):
        assert torch.equal(largest, expected)
        # An empty group's place is past the end.
        assert torch.equal(torch.cat([source, source.new_zeros(1, 1)]).gather(0, place), expected)
