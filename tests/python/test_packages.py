"""Released packages, unmodified, under `rewarp patch`.

Their sources and rewarp's cache are kept in the environment of `make real-packages`, as a first build takes long.
"""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from conftest import COMMAND, ROOT

# In one process, since they share the environment and each build uses every core.
pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("packages")]

ENVIRONMENT = ROOT / ".venv/packages"
CHECKS = Path(__file__).parent / "patched/packages"
# Without this suite's settings and fixtures.
PYTEST = ("-m", "pytest", "-q", "-p", "no:cacheprovider", "-c", os.devnull, "--rootdir=.", "--confcutdir=.")
VARIABLES = {
    "REWARP_CACHE_DIR": str(ENVIRONMENT / "cache"),
    # Otherwise it downloads a wheel with NVIDIA's machine code.
    "CAUSAL_CONV1D_FORCE_BUILD": "TRUE",
    # Leaves out a second copy of torch-scatter that has no CUDA.
    "FORCE_ONLY_CUDA": "1",
}
# mmcv's test files that pass on ported kernels. docs/compatibility.md accounts for the others.
MMCV_PORTED = """
    active_rotated_filter assign_score_withk ball_query bbox bezier_align bias_act border_align box_iou_quadri
    box_iou_rotated carafe chamfer_distance convex_iou correlation deform_conv deform_roi_pool diff_iou_rotated
    focal_loss furthest_point_sample fused_bias_leakyrelu gather_points group_points iou3d knn masked_conv2d
    min_area_polygons modulated_deform_conv ms_deformable_attn nms_quadri nms_rotated points_in_polygons prroi_pool
    psa_mask riroi_align_rotated roi_align roi_align_rotated roi_pool roiaware_pool3d roipoint_pool3d
    rotated_feature_align saconv scatter_points spconv three_interpolate three_nn tin_shift upfirdn2d voxelization"""


def patched(*arguments, cwd=ROOT):
    """Runs that environment's Python, and returns the report and what Python printed."""
    if not (ENVIRONMENT / ".installed").exists():
        pytest.skip("no environment for real packages: run `make real-packages`")
    done = subprocess.run(
        [COMMAND, "patch", "--json", "--no-session", ENVIRONMENT / "bin/python", *arguments],
        cwd=cwd,
        # transformers looks for ninja.
        env=os.environ | VARIABLES | {"PATH": f"{os.environ['PATH']}:{ENVIRONMENT}/bin"},
        capture_output=True,
        text=True,
        timeout=2 * 3600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


def install(name, version):
    """From a folder that stays, because the cache knows a source by its path."""
    flags = ("--no-build-isolation", "--no-deps")
    folder = ENVIRONMENT / "sources" / f"{name}-{version}"
    archive = folder.with_name(f"{folder.name}.tar.gz")
    if not archive.exists():
        patched("-m", "pip", "download", *flags, "--no-binary", name, "--dest", folder.parent, f"{name}=={version}")
    if not folder.exists():
        shutil.unpack_archive(archive, folder.parent)
    report, _ = patched("-m", "pip", "install", *flags, "--force-reinstall", folder)
    assert {extension["status"] for extension in report["captured_ops"]} & {"built", "cached"}


def run_tests(file, cwd=CHECKS):
    """Returns the names of the kernels that were launched. `pytest -rP` shows the counts."""
    report, output = patched(*PYTEST, file, cwd=cwd)
    print(re.findall(r"^\d+ \w+.* in [\d.]+s", output, re.MULTILINE)[-1], f"with {report['launches']} launches")
    return {kernel["name"].partition("<")[0] for kernel in report["kernels"] if kernel["launches"]}


def test_rwkv():
    launched = run_tests("rwkv.py")
    assert launched >= {"kernel_forward", "kernel_forward_with_state", "kernel_backward", "kernel_backward_bf16"}


def test_deformable_attention():
    launched = run_tests("deformable_attention.py")
    assert "ms_deformable_im2col_gpu_kernel" in launched
    assert len([name for name in launched if "col2im" in name]) == 6


def test_torch_scatter():
    install("torch_scatter", "2.1.2")
    kernels = ("scatter", "scatter_arg", "segment_coo", "segment_coo_broadcast", "segment_csr", "segment_csr_broadcast")
    assert run_tests("scatter.py") >= {f"{name}_kernel" for name in kernels}


def test_causal_conv1d():
    install("causal_conv1d", "1.7.0")
    assert run_tests("causal_convolution.py") >= {
        f"causal_conv1d_{name}_kernel" for name in ("fwd", "bwd", "channellast_fwd", "channellast_bwd", "update")
    }


@pytest.fixture(scope="module")
def mmcv_tests():
    install("mmcv", "2.2.0")
    (folder,) = ENVIRONMENT.glob("downloads/**/mmcv-2.2.0-*/info/test")
    return folder


@pytest.mark.parametrize("name", MMCV_PORTED.split())
def test_mmcv(mmcv_tests, name):
    assert run_tests(f"tests/test_ops/test_{name}.py", cwd=mmcv_tests)
