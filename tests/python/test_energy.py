"""`rewarp shape energy`, against stand-ins for each sensor. No figure here depends on how long anything takes."""

import os
import shutil
import subprocess

import pytest

SH = shutil.which("sh")
SLEEP = shutil.which("sleep")
# The first run outlasts it, so there is exactly one.
ONCE = "--duration=0.000001"
RANGE = 262_143_328_850
# GPU 1 has no sensor. The others draw 150 and 50 W, and their counters follow the file `runs`, 3 J for each byte.
NVML = """
    #include <stdio.h>
    #include <stdlib.h>
    #include <string.h>
    #include <sys/stat.h>
    #include <unistd.h>
    static int is(const char* mode) { return strcmp(getenv("MODE"), mode) == 0; }
    int nvmlInit_v2(void) { while (is("hangs")) pause(); return is("no driver") ? 9 : 0; }
    const char* nvmlErrorString(int status) { return status == 9 ? "Driver Not Loaded" : "Not Supported"; }
    int nvmlDeviceGetCount_v2(unsigned* count) { *count = 3; return 0; }
    int nvmlDeviceGetHandleByIndex_v2(unsigned i, size_t* device) { *device = i; return 0; }
    int nvmlDeviceGetName(size_t device, char* name, unsigned size) { snprintf(name, size, "Stand-in"); return 0; }
    int nvmlDeviceGetPowerUsage(size_t device, unsigned* mw) {
      *mw = device ? 50000 : 150000;
      return device == 1 ? 3 : 0;
    }
    int nvmlDeviceGetTotalEnergyConsumption(size_t device, unsigned long long* mj) {
      struct stat file;
      *mj = 5000000000000ull + (stat("runs", &file) == 0 ? 3000 * file.st_size : 0);
      return device == 1 || is("power") ? 3 : 0;
    }
"""


@pytest.fixture(scope="module")
def nvml(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nvml")
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-xc", "-", "-olibnvidia-ml.so.1"], input=NVML, text=True, cwd=folder, check=True
    )
    return folder


@pytest.fixture
def energy(rewarp, nvml):
    """Runs the command where the only sensors are those that the test makes."""

    def run(*flags, command=(SH, "-c", ":"), mode="no driver", json=True, poll=0.01):
        env = {
            "PATH": str(rewarp.folder),
            "REWARP_POWERCAP_DIR": "powercap",
            "LD_LIBRARY_PATH": str(nvml),
            "MODE": mode,
        }
        briefly = ("--idle-duration=0.001", f"--poll-interval={poll}")
        return rewarp("shape", "energy", *briefly, *flags, *["--json"] * json, "--", *command, env=env)

    return run


def tool(rewarp, name, script):
    (rewarp.folder / name).write_text(f"#!{SH}\n{script}\n")
    (rewarp.folder / name).chmod(0o700)


def zones(rewarp, counters):
    for zone, (name, microjoules) in counters.items():
        folder = rewarp.folder / "powercap" / zone
        folder.mkdir(parents=True)
        for file, value in {"name": name, "energy_uj": microjoules, "max_energy_range_uj": RANGE}.items():
            (folder / file).write_text(f"{value}\n")


def setting(counters):
    """A command that replaces each counter at once, as a reading may come at any time."""
    move = shutil.which("mv")
    steps = [f"echo {value} > new; {move} new powercap/{zone}/energy_uj" for zone, value in counters.items()]
    return SH, "-c", "; ".join(steps)


def test_counter_is_divided_by_the_runs(rewarp, energy):
    report = energy("--duration=0.05", command=(SH, "-c", "printf x >> runs"), mode="counter").json
    assert (report["sensor"], report["method"], report["idle_watts"]) == ("nvml", "counter", 0)
    assert [device["name"] for device in report["devices"]] == ["GPU 0 (Stand-in)", "GPU 2 (Stand-in)"]
    assert report["runs"] == (rewarp.folder / "runs").stat().st_size
    assert report["joules_per_run"] == pytest.approx(6)


@pytest.mark.parametrize(("flags", "watts"), [((), 200), (("--device=1",), 50)])
def test_power_is_integrated_where_there_is_no_counter(energy, flags, watts):
    report = energy(ONCE, *flags, mode="power").json
    assert (report["method"], report["runs"], report["samples"] >= 2) == ("trapezoid", 1, True)
    assert (report["mean_watts"], report["idle_watts"]) == pytest.approx((watts, watts))
    assert report["joules_per_run"] == pytest.approx(watts * report["seconds"])
    assert report["joules_per_run_above_idle"] == pytest.approx(0, abs=1e-6)


def test_power_that_is_never_read_during_a_run_is_a_warning(energy):
    result = energy(ONCE, mode="power", poll=1000)
    assert "only before and after" in result.diagnostics("short_measurement")[-1]["message"]


@pytest.mark.parametrize(
    ("name", "output", "devices", "watts"),
    [
        ("nvidia-smi", r"70.25\n[N/A]\n 29.75\r\n", ["GPU 0", "GPU 2"], 100),
        ("rocm-smi", r"device,Average Graphics Package Power (W)\ncard0,41.0\ncard1,N/A\n\n", ["card0"], 41),
        (
            "rocm-smi",
            r"\033[33mWARNING: low-power state, see runtime_status\033[0m\r\n"
            r"\033[0mdevice,Max Graphics Package Power (W),Current Socket Graphics Package Power (W),"
            r"Average Graphics Package Power (W)\r\ncard0,750.0,133.0,N/A\r\ncard1,300.0,N/A,17.0\r\n",
            ["card0", "card1"],
            150,
        ),
    ],
)
def test_tool_is_read(rewarp, energy, name, output, devices, watts):
    tool(rewarp, name, f"printf '{output}'")
    result = energy(ONCE)
    assert (result.json["sensor"], [device["name"] for device in result.json["devices"]]) == (name, devices)
    assert result.json["mean_watts"] == pytest.approx(watts)
    assert "Driver Not Loaded" in result.diagnostics("sensor_failed")[0]["message"]


def test_rapl_wraps_around_and_counts_nothing_twice(rewarp, energy):
    before = {
        "intel-rapl:0": ("package-0", RANGE - 1_000_000),
        "intel-rapl:0:0": ("core", 0),
        "intel-rapl:0:1": ("dram", 500_000),
        "intel-rapl:1": ("package-1", 0),
        "intel-rapl:2": ("psys", 0),
        "intel-rapl-mmio:0": ("package-0", 0),
    }
    zones(rewarp, before)
    report = energy(ONCE, command=setting(dict.fromkeys(before, 4_000_000))).json
    assert {device["name"]: device["joules"] for device in report["devices"]} == {
        "package-0 (intel-rapl:0)": 5,
        "dram (intel-rapl:0:1)": 3.5,
        "package-1 (intel-rapl:1)": 4,
    }
    assert (report["sensor"], report["joules_per_run"]) == ("rapl", 12.5)


def test_text_has_the_figures_and_a_later_json_is_the_commands(rewarp, energy):
    zones(rewarp, {"intel-rapl:0": ("psys", 0)})
    result = energy(ONCE, command=(*setting({"intel-rapl:0": 2_500_000}), "--json"), json=False)
    assert result.stdout.startswith("2.5 J a run, over 1 run\n")
    assert all(words in result.stdout for words in ["idle power  0.00 W", "rapl", "psys (intel-rapl:0): 2.5 J"])


def test_commands_output_stays_out_of_the_json(energy):
    result = energy(ONCE, command=(SH, "-c", 'echo "$0 $1"', "$(x)", "--duration"), mode="power")
    assert (result.json["runs"], result.stderr) == (1, "$(x) --duration\n")


def test_no_sensor_gives_every_reason_and_runs_nothing(rewarp, energy):
    result = energy(command=(SH, "-c", ": > ran"))
    assert (result.status, result.error["code"], "joules" in result.json) == (3, "no_sensor", False)
    assert all(words in result.error["message"] for words in ["Driver Not Loaded", "nvidia-smi", "rocm-smi", "RAPL"])
    assert not (rewarp.folder / "ran").exists()


def test_unreadable_counter_is_explained(rewarp, energy):
    zones(rewarp, {"intel-rapl:0": ("package-0", 0)})
    counter = rewarp.folder / "powercap/intel-rapl:0/energy_uj"
    counter.chmod(0)
    if os.access(counter, os.R_OK):
        counter.unlink()
    result = energy("--sensor=rapl")
    assert (result.status, "energy_uj" in result.error["message"]) == (3, True)
    assert "only root" in result.error["suggested_fix"]


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo 'has failed'; exit 9", "exited with status 9, and it printed 'has failed'"),
        ("echo '[N/A]'", "the power of no GPU"),
        ("echo nan", "the power of no GPU"),
        ("echo 0.00", "saw no energy"),
        ("if [ -e ran ]; then echo '[N/A]'; else echo 5; fi; echo 5", "lost the power of GPU 0"),
    ],
)
def test_broken_tool_gives_no_figure(rewarp, energy, script, words):
    tool(rewarp, "nvidia-smi", script)
    result = energy(ONCE, "--sensor=nvidia-smi", command=(SH, "-c", ": > ran"))
    assert (result.status, words in result.error["message"]) == (3, True)


@pytest.mark.parametrize("sensor", ["nvml", "rocm-smi"])
def test_hanging_sensor_is_given_up(rewarp, energy, sensor):
    tool(rewarp, "rocm-smi", f"{SLEEP} 1000")
    result = energy(f"--sensor={sensor}", "--sensor-timeout=0.1", mode="hangs")
    assert (result.status, "did not answer within 0.1 s" in result.error["message"]) == (3, True)


def test_sensor_that_fails_stops_the_command_and_its_children(rewarp, energy):
    tool(rewarp, "nvidia-smi", "[ ! -s pid ] && echo 5")
    # The child holds standard error, so the test ends only if it does.
    result = energy("--sensor=nvidia-smi", command=(SH, "-c", f"{SLEEP} 1000 & echo $! > pid; wait"))
    assert (result.status, result.error["code"]) == (3, "sensor_failed")


@pytest.mark.parametrize(
    ("flags", "command", "status", "words"),
    [
        (["--duration=100"], (SH, "-c", "[ -e ran ] && exit 7; : > ran"), 1, "exited with status 7 in run 2"),
        ([], (SH, "-c", "kill -9 $$"), 1, "signal 9"),
        (["--timeout=0.1"], (SLEEP, "1000"), 1, "did not end within 0.1 s"),
        ([], ("./missing",), 2, "cannot run './missing'"),
        ([], (), 2, "no command"),
        (["--duration=nan"], (SH,), 2, "--duration"),
        (["--duration=inf"], (SH,), 2, "--duration"),
        (["--device=2"], (SH,), 2, "has no device 2"),
    ],
)
def test_failure_gives_no_figure(energy, flags, command, status, words):
    result = energy(*flags, command=command, mode="power")
    assert (result.status, words in result.error["message"], "joules" in result.json) == (status, True, False)
