"""`rewarp shape measure`, `derive` and `contribute`, and the folder of contributed shapes."""

import json
import re
import shutil
from datetime import datetime

import pytest
from conftest import ROOT
from ptx_tools import BUILD

NVIDIA = ROOT / "tests/fixtures/shapes/nvaccelinfo.txt"
ROCM = ROOT / "tests/fixtures/shapes/rocminfo.txt"
CAPTURES = [pytest.param(NVIDIA, [], id="nvaccelinfo"), pytest.param(ROCM, ["--rocm"], id="rocminfo")]
FIELDS = [
    "device_name",
    "architecture",
    "sms",
    "warp_size",
    "max_threads_per_sm",
    "max_threads_per_block",
    "shared_mem_per_block_bytes",
    "l2_cache_bytes",
    "registers_per_block",
    "schedulers_per_sm",
]


def shape(rewarp, *arguments, env=None):
    return rewarp("shape", *arguments, "--json", env=env)


def measure(rewarp, contents, *flags):
    (rewarp.folder / "capture").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
    return shape(rewarp, "measure", "capture", *flags)


def assert_refused(result, code, words, status=2):
    assert (result.status, result.error["code"]) == (status, code), result.stdout
    assert words in f"{result.error['message']} {result.error['suggested_fix']}"


@pytest.mark.parametrize(
    ("arguments", "values", "workers", "tile"),
    [
        ([NVIDIA], ["Example Large", "sm_80", 100, 32, 2048, 1024, 49152, 32 << 20, 65536, 4], 16, [16, 16]),
        (
            [NVIDIA, "--device", "small"],
            ["Example Small", "sm_87", 20, 32, 1536, 512, 49152, 2 << 20, 32768, 4],
            12,
            [16, 16],
        ),
        ([ROCM, "--rocm"], ["gfx1031", "gfx1031", 40, 32, 1024, 1024, 65536, 3 << 20, None, 2], 16, [32, 16]),
        (
            [ROCM, "--rocm", "--device", "1"],
            ["gfx906", "gfx906", 56, 64, 2560, 1024, 32768, None, None, 4],
            10,
            [8, 16],
        ),
    ],
)
def test_captures(rewarp, arguments, values, workers, tile):
    report = shape(rewarp, "derive", *arguments).json
    assert [report["shape"][field] for field in FIELDS] == values
    assert report["shape"]["origins"]["schedulers_per_sm"] == ("reported" if "--rocm" in arguments else "assumed")
    assert len(report["devices"]) == 2
    m, n = tile
    footprint = 8 * (2 * m * 64 + 2 * n * 64 + m * n)
    expected = {"num_workers": workers, "vector_length": values[3], "tile": tile, "footprint_bytes": footprint}
    assert report["parameters"] == expected


def test_derive_shows_its_working(rewarp):
    text = rewarp("shape", "derive", NVIDIA).stdout
    for part in [
        "--device 1: Example Small",
        "max_threads_per_sm / warp_size / schedulers_per_sm",
        "2048 / 32 / 4",
        "32x16: 53248 > 49152",
        "8 * (2 * 16 * 64 + 2 * 16 * 64 + 16 * 16)",
    ]:
        assert part in text


@pytest.mark.parametrize(("path", "flags"), CAPTURES)
def test_how_a_capture_is_saved_changes_nothing(rewarp, path, flags):
    text = path.read_text()
    expected = measure(rewarp, text, *flags).json
    for saved in [
        text.replace("\n", "   \r\n"),
        text.encode("utf-8-sig"),
        text.replace("\n", "\r\n").encode("utf-16"),
        ("\ufeff" + text).encode("utf-16-be"),
        re.sub(r"(?m)^(.*)$", "\x1b[1;37m\\1\x1b(B\x1b[0m", text),
        f"Welcome!\nName: someone\nWarp Size: 7\n$ tool\n{text}$ exit\n",
        re.sub(" +", "\t", text),
        text.replace(" ", "\xa0"),
    ]:
        assert measure(rewarp, saved, *flags).json == expected


@pytest.mark.parametrize(
    ("path", "key"),
    [(NVIDIA, key) for key in ["Device Name", "Number of Multiprocessors", "Warp Size", "Max Threads Per SMP"]]
    + [(ROCM, key) for key in ["gfx1031", "Wavefront Size", "Workgroup Max Size:", "GROUP", "64(0x40) KB"]],
)
def test_a_missing_field_is_not_taken_from_elsewhere(rewarp, path, key):
    lines = path.read_text().splitlines()
    lines.remove(next(line for line in lines if key in line))
    result = measure(rewarp, "\n".join(lines), *(["--rocm"] if path == ROCM else []))
    assert_refused(result, "missing_field", {"gfx1031": "`Name`", "64(0x40) KB": "`Size`"}.get(key, key.rstrip(":")))


@pytest.mark.parametrize(
    ("contents", "flags", "code", "words"),
    [
        ("", [], "bad_capture", "empty"),
        ("hello", [], "bad_capture", "not the output"),
        (NVIDIA.read_text().encode("utf-16-le"), [], "bad_capture", "UTF-8"),
        (NVIDIA.read_text(), ["--rocm"], "wrong_tool", "leave out --rocm"),
        (ROCM.read_text(), [], "wrong_tool", "add --rocm"),
        ("No accelerators found.\nTry nvaccelinfo -v", [], "no_gpu", "No accelerators found"),
        (ROCM.read_text().split("Agent 2")[0], ["--rocm"], "no_gpu", "none of its agents"),
        ("ROCk module is NOT loaded, possibly no GPU devices", ["--rocm"], "no_gpu", "not loaded"),
        (NVIDIA.read_text().replace("49152", "49,152"), [], "bad_capture", "'49,152'"),
        (NVIDIA.read_text().replace(" 32\n", " 0\n"), [], "bad_capture", "`Warp Size`"),
        (NVIDIA.read_text().replace("Device Number:                 1", ""), [], "bad_capture", "two values"),
        (NVIDIA.read_text(), ["--device", "2"], "bad_usage", "1: Example Small"),
        ('{"shape": ', [], "bad_capture", "not JSON"),
        ('{"schema_version": 2}', [], "bad_capture", "schema_version"),
        ('{"device_name": "G"}', [], "missing_field", "warp_size"),
        ('{"device_name": "G", "sms": -1}', [], "bad_capture", "`sms` is -1"),
        ('{"device_name": "G", "sms": 1, "sms": 2}', [], "bad_capture", "twice"),
    ],
    ids=lambda value: str(value)[:14],
)
def test_bad_captures_name_the_cause(rewarp, contents, flags, code, words):
    assert_refused(measure(rewarp, contents, *flags), code, words)


def test_a_tile_that_cannot_fit_says_what_would(rewarp):
    result = shape(rewarp, "derive", NVIDIA, "--head-dim", 256)
    assert_refused(result, "tile_does_not_fit", "--head-dim 190 or less would fit; --dtype fp32 would fit", 3)
    assert "66048 bytes" in result.error["message"]
    assert shape(rewarp, "derive", NVIDIA, "--head-dim", 190).status == 0
    assert shape(rewarp, "derive", NVIDIA, "--head-dim", 191).status == 3


@pytest.mark.parametrize(
    "flags",
    [
        ["--dtype", "int8"],
        ["--op", "sort"],
        ["--head-dim", "0"],
        ["--op", "matmul", "--head-dim", "8"],
        ["--npu-arch", "dav-3510"],
        ["--backend", "reference"],
        ["--backend", "cpu", "--rocm"],
    ],
)
def test_bad_flags(rewarp, flags):
    assert_refused(shape(rewarp, "derive", *flags), "bad_usage", "")


def with_tool(rewarp, name, script):
    tool = rewarp.folder / name
    tool.write_text(f"#!/bin/sh\n{script}\n")
    tool.chmod(0o755)
    return {"PATH": str(rewarp.folder)}


@pytest.mark.parametrize(("path", "flags"), CAPTURES)
def test_the_installed_tool_is_run(rewarp, path, flags):
    env = with_tool(rewarp, path.stem, f"{shutil.which('cat')} '{path}'")
    assert shape(rewarp, "measure", env=env).json == shape(rewarp, "measure", path, *flags).json


@pytest.mark.parametrize(
    ("script", "seconds", "code", "words"),
    [
        (f"{shutil.which('sleep')} 600", 0.2, "tool_failed", "within 0.2 s"),
        ("echo no driver >&2; exit 9", 60, "tool_failed", "status 9: no driver"),
        ("echo No accelerators found.; exit 1", 60, "no_gpu", "No accelerators"),
    ],
)
def test_a_tool_that_fails_is_reported(rewarp, script, seconds, code, words):
    env = with_tool(rewarp, "nvaccelinfo", script)
    assert_refused(shape(rewarp, "measure", "--timeout", seconds, env=env), code, words, 3)


def test_without_a_tool_it_says_that_it_measures_the_cpu(rewarp):
    env = {"PATH": str(rewarp.folder)}
    assert_refused(shape(rewarp, "measure", "--rocm", env=env), "missing_tool", "rocminfo", 3)
    result = shape(rewarp, "measure", env=env)
    assert result.diagnostics("cpu_shape")
    found = result.json["shape"]
    assert found["kind"] == "cpu"
    assert f"for {found['architecture']} with {found['vector_bits']}-bit vectors" in rewarp("doctor").stdout


def test_the_cuda_driver_is_asked(rewarp):
    env = {"LD_LIBRARY_PATH": str(BUILD / "tests/cuda_driver"), "STAND_IN_GPUS": "61,87"}
    report = shape(rewarp, "measure", "--backend", "ptx", "--device", 1, env=env).json
    assert report["devices"] == ["Stand-in 61", "Stand-in 87"]
    found = report["shape"]
    assert [found[field] for field in FIELDS[:2]] == ["Stand-in 87", "sm_87"]
    assert [found[field] for field in FIELDS[3:]] == [32, 2048, 1024, 49152, 6 << 20, 65536, 4]
    assert (found["shared_mem_opt_in_bytes"], found["origins"]["sms"]) == (99 << 10, "measured")
    assert_refused(
        shape(rewarp, "measure", "--backend", "ptx", env={"REWARP_PTX_DEVICE": "model"}), "bad_usage", "model"
    )


@pytest.mark.parametrize("backend", ["opencl", "vulkan", "webgpu"])
def test_a_drivers_shape_holds_the_limit_that_its_back_end_enforces(rewarp, backend):
    found = shape(rewarp, "measure", "--backend", backend).json["shape"]
    assert found["origins"]["shared_mem_per_block_bytes"] == "measured"
    assert found["origins"]["max_threads_per_sm"] == "assumed"
    limit = found["shared_mem_per_block_bytes"]
    if limit >= 160 << 10:
        return  # A launch may not ask for more than that on any back end.
    source = "__global__ void k(int* x) { extern __shared__ int s[]; s[*x] = 1; __syncthreads(); *x = s[0]; }"
    spec = {
        "launch": {"grid": [1], "block": [1], "shared_memory": limit + 4},
        "tensors": {"x": {"dtype": "int32", "shape": [1], "access": "read_write", "init": "zeros"}},
    }
    assert_refused(rewarp.run(source, spec, "--backend", backend, "--no-session"), "exceeds_limit", str(limit), 3)


@pytest.mark.parametrize(("chip", "cores", "buffer"), [("dav-2201", 48, 188160), ("dav-3510", 64, 253952)])
def test_the_table_of_ascend_chips(rewarp, chip, cores, buffer):
    found = shape(rewarp, "measure", "--backend", "ascendc", "--npu-arch", chip).json["shape"]
    assert (found["cores"], found["unified_buffer_bytes"], found["origins"]["cores"]) == (cores, buffer, "assumed")


def validate_contribution(rewarp, path):
    document = json.loads(path.read_text())
    assert list(document) == ["schema_version", "contributed_at_utc", "vendor", "measurement_tool", "shape"]
    assert document["schema_version"] == 1
    datetime.strptime(document["contributed_at_utc"], "%Y-%m-%dT%H:%M:%S%z")
    assert not re.search(r"(?i)uuid|serial|[0-9a-f]{14}|[0-9a-f]{8}-[0-9a-f]{4}|@\w|/home/", path.read_text())
    result = shape(rewarp, "derive", path, "--dtype", "fp16")
    assert (result.status, result.json["diagnostics"]) == (0, [])
    assert result.json["shape"] == document["shape"]
    assert document["vendor"] == document["shape"]["vendor"]


@pytest.mark.parametrize("source", [[NVIDIA], [ROCM, "--rocm"], ["--backend", "cpu"], ["--backend", "ascendc"]])
def test_a_contribution_is_the_shape_and_nothing_private(rewarp, source):
    assert rewarp("shape", "contribute", *source, "-o", "out.json").status == 0
    path = rewarp.folder / "out.json"
    validate_contribution(rewarp, path)
    assert not re.search("secret|5ec2e7", path.read_text())
    assert json.loads(path.read_text())["shape"] == shape(rewarp, "measure", *source).json["shape"]


def test_the_capture_is_not_overwritten(rewarp):
    shutil.copy(NVIDIA, rewarp.folder / "capture")
    assert_refused(shape(rewarp, "contribute", "capture", "-o", "./capture"), "bad_usage", "also an input")


@pytest.mark.parametrize("name", sorted(path.name for path in (ROOT / "shapes").iterdir() if path.name != "README.md"))
def test_contributed_shapes(rewarp, name):
    assert re.fullmatch(r"[a-z0-9-]+\.json", name)
    validate_contribution(rewarp, ROOT / "shapes" / name)
