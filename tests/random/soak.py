"""Runs every test of random kernels on new seeds, in turn, until they have used a given time on the processor."""

import argparse
import collections
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def gtest(program, pattern):
    return [ROOT / "build/tests" / program, f"--gtest_filter={pattern}"]


def operators(keyword):
    return [sys.executable, "-m", "pytest", "-q", "-m", "", "-k", keyword, "tests/python/test_random_operators.py"]


# Each has the kernels of a turn, which takes some seconds, and the command.
SUITES = {
    "passes": (60, gtest("random_test", "*RoundTrip*:*SurviveEachPass:*SurviveTheOptimiser")),
    "portable lowering": (30, gtest("gpu_test", "PortableLowering.*")),
    "cpu": (60, gtest("random_test", "*RunningOn*host")),
    "cpu, AVX2": (30, gtest("random_test", "*RunningOn*x86_64_v3")),
    "cpu, any parameters": (30, gtest("random_test", "*AnyTunedParameters")),
    "cpu, unoptimised": (10, gtest("random_test", "*Unoptimised")),
    **{
        name: (20, gtest("gpu_test", f"*Meaning.Random*/{name}"))
        for name in ("opencl", "vulkan", "webgpu", "ptx_sm_60", "ptx_sm_90")
    },
    "ascendc, SIMT": (12, gtest("backend_ascendc_simt_test", "*Meaning.Random*")),
    "operators, cpu substituted": (40, operators("cpu_with_")),
    "operators, cpu": (20, operators("cpu_without_")),
    "operators, ptx substituted": (10, operators("ptx")),
    "operators, ascendc": (15, operators("ascendc")),
    "operators, tilelang": (6, operators("tilelang")),
}


def failure_of(command, settings, timeout):
    """What the command has printed, if it fails or hangs. In that case all that it has started is killed."""
    with subprocess.Popen(
        command,
        cwd=ROOT,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            output = process.communicate(timeout=timeout)[0]
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as reason:
            os.killpg(process.pid, signal.SIGKILL)
            if isinstance(reason, KeyboardInterrupt):
                raise
            return f"{process.communicate()[0]}\nno end after {timeout} s"
    return f"{output}\nstatus {process.returncode}" if process.returncode else None


def minutes_used():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) / 60


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--seed", type=int, default=10_000, help="the first")
    parser.add_argument("--timeout", type=float, default=300, help="seconds for one turn of one test")
    options = parser.parse_args()

    seed, passed, failures = options.seed, collections.Counter(), 0
    while minutes_used() < options.minutes:
        for name, (count, command) in SUITES.items():
            settings = {"REWARP_RANDOM_SEED": str(seed), "REWARP_RANDOM_COUNT": str(count)}
            if failure := failure_of(command, settings, options.timeout):
                failures += 1
                print(f"{name} fails from seed {seed}:\n{failure[-6000:]}", flush=True)
            else:
                passed[name] += count
            seed += count
        print(f"{minutes_used():.1f} minutes, {failures} failures, next seed {seed}: {dict(passed)}", flush=True)
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
