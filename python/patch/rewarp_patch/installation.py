"""Where rewarp's own files are. This package is in share/rewarp/patch of the prefix, perhaps through a link."""

from pathlib import Path

PATCH = Path(__file__).absolute().parents[1]
PREFIX = PATCH.parents[2]
COMMAND = PREFIX / "bin/rewarp"
TORCH_HEADERS = PREFIX / "share/rewarp/torch"
TOOLKIT = PREFIX / "share/rewarp/cuda"
RUNTIME = PREFIX / "lib/librewarp_cudart.so"
