#!/bin/sh
# port.sh PYTHON DIR: saves the launch that ../pytorch/model.py makes, and ports it to the Ascend project DIR/project.
set -eu
rewarp=${REWARP:-.venv/bin/rewarp}
"$rewarp" patch --verify --out "$2/record" "$1" "$(dirname "$0")/../pytorch/model.py"
for launch in "$2"/record/launches/swiglu-*; do
  "$rewarp" run "$launch/kernel.rwp" --spec "$launch/spec.yaml" --backend ascendc --out "$2/project" --no-session
done
