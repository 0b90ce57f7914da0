"""How near the derived parameters come to the best that an exhaustive `rewarp tune` finds."""

import statistics
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from bench.cases import cases_in
from bench.figures import Figure, number, table
from bench.race import ROOT
from bench.solo import KERNELS, MATRIX_PRODUCTS, run_command

EXHAUSTIVE = ("--search-space=exhaustive", "--no-session", "--no-edge-cases")


def tune(folder: Path, cache: str, substitute: str) -> Any:
    print(folder.name, file=sys.stderr)
    return run_command("tune", folder, *EXHAUSTIVE, REWARP_CACHE_DIR=cache, REWARP_SUBSTITUTE=substitute)


def cells_of(name: str, report: Any) -> list[str]:
    candidates = report["candidates"]
    best = candidates[report["fastest"]]
    parameters = ", ".join(f"{key} {value}" for key, value in best["parameters"].items())
    return [
        name,
        str(sum("median_seconds" in candidate for candidate in candidates)),
        number(candidates[0]["median_seconds"] * 1e3),
        number(report["speedup"]),
        parameters if report["outcome"] == "winner" else report["outcome"],
    ]


def against_exhaustive() -> Iterator[Figure]:
    # The winners go into a cache that no other figure sees.
    with tempfile.TemporaryDirectory() as cache:
        reports = {case.name: tune(case.source.parent, cache, "0") for case in cases_in(KERNELS, ROOT / "bench/varied")}
        reports[f"{MATRIX_PRODUCTS[0]}, substituted"] = tune(KERNELS / MATRIX_PRODUCTS[0], cache, "always")
    heading = ["kernel", "candidates timed", "derived, ms", "derived over best", "best"]
    print(table(heading, [cells_of(name, report) for name, report in reports.items()]), end="\n\n")

    ratios = {name: report["speedup"] for name, report in reports.items()}
    worst = max(ratios, key=ratios.__getitem__)
    yield Figure(
        f"derived parameters against an exhaustive search, time, mean of {len(ratios)}",
        statistics.geometric_mean(ratios.values()),
        "at most",
        1.1,
        "x",
        f"worst {number(ratios[worst])}x, {worst}",
    )
    rejected = sum(c["status"] in ("failed", "refused") for report in reports.values() for c in report["candidates"])
    yield Figure("candidates of that search that were wrong, stopped or not compiled", rejected, "at most", 0)
