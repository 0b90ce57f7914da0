"""`rewarp tune --backend ascendc`. Scripts stand in for msprof and for CANN's build, and make up the times."""

import itertools
import json
import os
import sys
from pathlib import Path

import pytest
from test_ascend_project import CMAKE, SOURCE, SPEC
from test_tune import PRODUCT, PRODUCT_SPEC

FLAGS = ("--backend=ascendc", "--no-session", "--no-edge-cases")
# $TIMES maps a line of the candidate's tile-limits.h to the microseconds of its launches, or has them under "".
MSPROF = f"""#!{sys.executable} -S
import json, os, subprocess, sys
from pathlib import Path
options = dict(word[2:].split("=", 1) for word in sys.argv[2:6])
assert sys.argv[1] == "op" and not os.stat(Path(options["output"]).parent).st_mode & 0o022
subprocess.run(sys.argv[6:], check=True)
found = [p / "tile-limits.h" for word in sys.argv[6:] for p in [Path(word), *Path(word).parents]]
limits = "".join(file.read_text() for file in found if file.exists())
times = next(times for line, times in json.loads(os.environ["TIMES"]).items() if line in limits)
print("2026-01-01 00:00:00 [INFO]  Performance Summary Report:\\n\\n\\t1) made up.\\n")
for i in range(int(options["launch-count"])):
    folder = Path(options["output"], "OPPROF_1_X/scale_kernel", str(i))
    folder.mkdir(parents=True)
    (folder / "OpBasicInfo_1.csv").write_text(
        f"Block Dim,Task Duration(us),Op Name,\\n2,{{times[i % len(times)]}},scale_kernel,\\n")
    (folder / "Memory_1.csv").write_text("block_id,sub_block_id,GM_to_UB_datas(KB),\\n0,vector0,1,\\n1,vector0,3,\\n")
"""


def script(path, text):
    path.write_text(text)
    path.chmod(0o700)


@pytest.fixture(autouse=True)
def _no_toolkit(monkeypatch):
    monkeypatch.delenv("ASCEND_HOME_PATH", raising=False)


@pytest.fixture
def tune(rewarp):
    def run(*flags, times=None, source=SOURCE, spec=SPEC):
        arguments = rewarp.write(source, spec)
        return rewarp("tune", *arguments, *FLAGS, "--json", *flags, env={"TIMES": json.dumps(times or {"": [10]})})

    return run


@pytest.fixture
def npu(tmp_path, monkeypatch):
    """The stand-ins, and a cache of their own, so that no other test gets what is kept."""
    folder = tmp_path / "toolkit"
    folder.mkdir()
    script(folder / "cmake", CMAKE)
    script(folder / "msprof", MSPROF)
    monkeypatch.setenv("ASCEND_HOME_PATH", str(folder))
    monkeypatch.setenv("PATH", f"{folder}:{os.environ['PATH']}")
    monkeypatch.setenv("FACTOR", "1.5")
    monkeypatch.setenv("REWARP_CACHE_DIR", str(tmp_path / "cache"))
    return folder


def ported(rewarp, *flags, env=None):
    """How a later `run` ports the kernel."""
    result = rewarp("run", "kernel.cu", "--spec=spec.yaml", *FLAGS, "--target=scaffold", "--out=later", *flags, env=env)
    assert result.status == 0, result.stderr
    return result.stdout + (rewarp.folder / "later/tile-limits.h").read_text()


def test_without_a_device_there_are_estimates_and_no_winner(rewarp, tune):
    report = tune("--out=out", "--opt-level=conservative").json
    assert (report["outcome"], report["winner"], report["kept"]) == ("unmeasured", None, False)
    assert (report["profiler_policy"]["profiled"], report["baseline_verification"]["level"]) == ("nothing", "golden")
    # A core holds the kernel's 2 tiles, 5 work tiles, and a tile for each buffer of its two queues.
    assert [(*c["parameters"].values(), c["buffer_bytes"]) for c in report["candidates"]] == [
        (2, 2, 128, 11 * 128 * 4),
        (2, 2, 64, 11 * 64 * 4),
        (1, 2, 128, 9 * 128 * 4),
        (3, 2, 128, 13 * 128 * 4),
        (2, 1, 128, 11 * 128 * 4),
    ]
    projects = [rewarp.folder / candidate["project"] for candidate in report["candidates"]]
    assert len({(project / "tile-limits.h").read_text() for project in projects}) == 5
    for candidate, project in zip(report["candidates"], projects, strict=True):
        assert (candidate["status"], "seconds" in candidate, "no NPU ran" in candidate["detail"]) == (
            "estimated",
            False,
            True,
        )
        assert json.loads((project / "verification_report.json").read_text())["passed"]
    assert ("not measured" in report["estimate_basis"], list(report["hint_digests"])) == (True, ["scale.asc"])
    assert json.loads((rewarp.folder / "out/tuning_report.json").read_text())["candidates"] == report["candidates"]
    assert not (rewarp.folder / "out/performance_report.json").exists()


def test_exhaustive_search_has_every_combination(tune):
    report = tune("--search-space=exhaustive", "--target=scaffold", "--out=out").json
    points = sorted(tuple(candidate["parameters"].values()) for candidate in report["candidates"])
    assert points == list(itertools.product([1, 2, 3, 4], [1, 2], [64, 128]))


@pytest.mark.parametrize("cores", [1, 5])
def test_cube_kernel_is_right_on_few_cores(rewarp, cores):
    result = rewarp.run(PRODUCT, PRODUCT_SPEC, *FLAGS, f"--npu-tiling=cores={cores}", "--out=out")
    assert (result.status, result.json["level"]) == (0, "golden")
    assert "__cube__" in (rewarp.folder / "out/product.asc").read_text()
    assert f"kCoreLimit = {cores};" in (rewarp.folder / "out/tile-limits.h").read_text()


def test_winner_is_kept_until_a_tie_replaces_it(rewarp, tune, npu):
    times = {"kBuffers = 1": [5, 5.1], "kBuffers = 3": [5.05], "": [10, 10.1]}
    report = tune(
        "--out=out", "--profile-generated", "--profile-warm-up=7", "--profile-launch-count=2", times=times
    ).json
    assert (report["outcome"], report["winner"], report["tied"], report["kept"]) == ("winner", 2, [3], True)
    assert report["speedup"] == pytest.approx(10.05 / 5.05)
    assert report["candidates"][2]["seconds"] == pytest.approx([5e-6, 5.1e-6] * 3)
    assert report["baseline_verification"]["level"] == "runs_on_npu"

    profile = json.loads((rewarp.folder / "out/performance_report.json").read_text())["profiles"][2]
    assert (profile["candidate"], profile["advice"], profile["command"][-1]) == (2, ["made up."], "2")
    assert profile["command"][:5] == [
        "msprof", "op", "--kernel-name=scale_kernel|_Z*scale_kernel*", "--warm-up=7", "--launch-count=2"
    ]  # fmt: skip
    assert profile["launches"][0]["metrics"] == {"Memory": {"GM_to_UB_datas(KB)": {"mean": 2, "max": 3, "cores": 2}}}
    assert "made up" in (rewarp.folder / profile["logs"] / "stdout.log").read_text()

    assert all(words in ported(rewarp, "--set=n=5000") for words in ["buffers=1 from `rewarp tune`", "kBuffers = 1"])
    assert "kBuffers = 2" in ported(rewarp, "--npu-tiling=derived")
    assert "kBuffers = 2" in ported(rewarp, env={"REWARP_TUNED": "0"})

    # A tenth faster, in noise of a half.
    report = tune(times={"kBuffers = 3": [4, 7, 9, 11, 14], "": [5, 8, 10, 12, 15]}).json
    assert (report["outcome"], report["fastest"], report["winner"], report["kept"]) == ("tie", 3, None, False)
    assert "kBuffers = 2" in ported(rewarp)


def test_wrong_candidate_is_never_timed(tune, npu):
    wrong = '("1.6" if "kBuffers = 1" in (Path(sys.argv[2]).parent / "tile-limits.h").read_text() else "1.5")'
    script(npu / "cmake", CMAKE.replace("""float(os.environ["FACTOR"])""", f"''' + {wrong} + '''"))
    result = tune("--profile-launch-count=1", times={"kBuffers = 1": [1], "": [10]})
    candidate = result.json["candidates"][2]
    assert (candidate["status"], "seconds" in candidate, result.json["winner"]) == ("failed", False, None)
    assert "candidate 2" in result.diagnostics("candidate_failed")[0]["message"]


def test_wrong_baseline_is_not_tuned(rewarp, tune, npu, monkeypatch):
    monkeypatch.setenv("FACTOR", "1.6")
    result = tune("--opt-level=conservative")
    assert (result.status, result.error["code"], "candidates" in result.json) == (1, "result_mismatch", False)
    assert not (rewarp.folder / ".rewarp/profiles").exists()


def test_command_with_a_project_times_each_candidate(tune, npu):
    report = tune("--profile-command=test -f {project}/run.sh", times={"kCoreLimit = 1;": [5], "": [10]}).json
    assert (report["profiler_policy"]["profiled"], report["winner"]) == ("command", 4)


def test_other_command_is_text_and_names_no_winner(rewarp, tune, npu):
    flags = ("--profile-command=echo 'a  b' $(touch x); touch y", "--kernel-name=k;touch z", "--profile-output=logs")
    report = tune(*flags, "--target=scaffold", "--out=out").json
    assert (report["outcome"], {c["status"] for c in report["candidates"]}) == ("unmeasured", {"unverified"})
    [profile] = json.loads((rewarp.folder / "out/performance_report.json").read_text())["profiles"]
    assert (profile["candidate"], profile["command"][2]) == (None, "--kernel-name=k;touch z")
    assert Path(profile["logs"]).parent == Path("logs")
    assert "a  b $(touch x); touch y" in (rewarp.folder / profile["logs"] / "stdout.log").read_text()
    assert not list(rewarp.folder.glob("[xyz]"))


@pytest.mark.parametrize(
    ("body", "timeout", "code", "words"),
    [
        ("echo 'no device' >&2; exit 255", 100, "profiler_failed", "exited with status 255: no device"),
        ("sleep 1000", 0.1, "profiler_failed", "did not end within 0.1 s"),
        ("true", 100, "profiler_failed", "captured no launch"),
        ("echo '[ERROR] Profiling data parse failed'", 100, "bad_profile", "its own data"),
        ("printf 'Op Name,\\nk,' > \"${5#*=}/OpBasicInfo.csv\"", 100, "bad_profile", "Task Duration(us)"),
    ],
)
def test_broken_profiler_is_reported_and_its_logs_are_kept(rewarp, tune, body, timeout, code, words):
    script(rewarp.folder / "msprof", f"#!/bin/sh\n{body}\n")
    flags = ("--msprof-bin=./msprof", "--profile-command=true", f"--profile-timeout={timeout}")
    result = tune(*flags, "--target=scaffold", "--out=out")
    assert (result.status, result.error["code"], words in result.error["message"]) == (3, code, True)
    assert list(rewarp.folder.glob("out/profiles/*/stderr.log"))


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        (["--profile-generated"], 3, "needs an NPU"),
        (["--profile-command=a", "--msprof-bin=./none", "--target=scaffold", "--out=out"], 3, "cannot run './none'"),
        (["--profile-command=a 'b"], 2, "not closed"),
        (["--profile-command= "], 2, "is empty"),
        (["--profile-command={project}", "--target=scaffold", "--out=out"], 2, "verifies no candidate"),
        (["--profile-launch-count=0"], 2, "--profile-launch-count"),
        (["--profile-warm-up=-1"], 2, "--profile-warm-up"),
        (["--target=scaffold"], 2, "only writes projects"),
        (["--npu-tiling=cores=1"], 2, "itself"),
    ],
)
def test_bad_flags(tune, flags, status, words):
    result = tune(*flags)
    assert (result.status, words in result.error["message"]) == (status, True)


@pytest.mark.parametrize(
    ("flag", "status", "words"), [("--backend=tilelang", 3, "CPU dialect"), ("--kernel-name=k", 2, "for Ascend")]
)
def test_other_back_ends_are_refused(rewarp, flag, status, words):
    result = rewarp("tune", *rewarp.write(SOURCE, SPEC), flag, "--json")
    assert (result.status, words in result.error["message"]) == (status, True)


def test_simt_is_the_only_candidate(tune):
    result = tune("--npu-arch=dav-3510", "--target=scaffold", "--out=out")
    assert (len(result.json["candidates"]), len(result.diagnostics("nothing_to_tune"))) == (1, 1)


@pytest.mark.parametrize(
    ("limits", "status", "words"),
    [
        # 15 tiles of 3136 floats are 188,160 bytes.
        ("tile=4032,buffers=4", 3, "tile=3136 would"),
        ("tile=100", 2, "`tile=100`"),
        ("cores=2,cores=3", 2, "`cores=3`"),
        ("buffers", 2, "`buffers`"),
    ],
)
def test_bad_limits(rewarp, limits, status, words):
    result = rewarp.run(SOURCE, SPEC, *FLAGS, f"--npu-tiling={limits}")
    assert (result.status, words in result.error["message"]) == (status, True)


def test_estimate_that_fills_the_buffer_is_accepted_by_the_model(rewarp):
    result = rewarp.run(SOURCE, SPEC, *FLAGS, "--npu-tiling=tile=3136,buffers=4,cores=3", "--set=n=20000")
    assert (result.status, result.json["level"]) == (0, "golden")
