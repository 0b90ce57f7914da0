"""Measures every figure of docs/performance.md in one run, prints them as Markdown, and draws the chart.

The exit status is 1 if a target is missed.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from bench import builds, chart, checks, extensions, growth, plans, solo, substitution, tuning
from bench.figures import Figure, table
from bench.race import ROOT, add_peers_option, require_peers
from bench.races import Suite, empty_launch, race_suite

SUITES = ("kernels", "varied")
SOLO = {
    "sgemm": solo.share_of_peak,
    "cores": solo.two_cores,
    "first": solo.first_launch,
    "proof": substitution.first_call,
    "scaling": solo.scaling,
    "growth": growth.figures,
    "cold": solo.cold_run,
    "cc": builds.small_program,
    "checks": checks.three_tensors,
    "fusion": plans.fused_chain,
    "tuning": tuning.against_exhaustive,
    "torch": extensions.figures,
}
PARTS = (*SUITES, "empty", "substitution", *SOLO)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.report", description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, metavar="PART", help=f"only these of: {', '.join(PARTS)}")
    add_peers_option(parser)
    parser.add_argument("--chart", type=Path, default=ROOT / "docs/performance.svg", help="drawn if both races are run")
    options = parser.parse_args()
    if unknown := [part for part in options.parts if part not in PARTS]:
        parser.error(f"there is no part {unknown[0]!r}: choose from {', '.join(PARTS)}")
    if not options.chart.parent.is_dir():
        parser.error(f"--chart: there is no directory {options.chart.parent}")
    if set(options.parts) - SOLO.keys():
        require_peers(parser, options.peers)
    return options


def main() -> int:
    options = parse_options()
    machine = solo.describe_machine()
    suites: list[Suite] = []
    figures: list[Figure] = []
    for part in sorted(set(options.parts), key=PARTS.index):
        print(part, file=sys.stderr)
        if part in SUITES:
            suites.append(race_suite(part, options.peers))
            figures += suites[-1].figures()
        elif part == "empty":
            figures.append(empty_launch(options.peers))
        elif part == "substitution":
            figures += substitution.against_torch(options.peers)
        else:
            try:
                figures += SOLO[part]()
            except subprocess.CalledProcessError as error:
                print(error, error.output.decode(), sep="\n", file=sys.stderr)
                figures.append(Figure(f"`{part}`, failures", None, "at most", 0))

    summary = table(["figure", "measured", "target", "met"], [figure.cells() for figure in figures])
    print(machine, summary, *(suite.table() for suite in suites), sep="\n\n", flush=True)
    if len(suites) == len(SUITES):
        chart.draw(suites, options.chart)
    return int(not all(figure.met for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
