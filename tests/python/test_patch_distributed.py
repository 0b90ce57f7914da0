"""Training in several processes under `rewarp patch`."""

import json
from pathlib import Path

import pytest

TRAIN = Path(__file__).parent / "patched/train.py"
TORCHRUN = ("-m", "torch.distributed.run", "--nproc-per-node=2", "--local-addr=127.0.0.1")
# On any free port.
RENDEZVOUS = ("--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0")


def test_two_processes_train_with_one_cold_cache(rewarp, torch_python):
    environment = {"REWARP_CACHE_DIR": "cold", "GLOO_SOCKET_IFNAME": "lo"}
    result = rewarp("patch", "--json", torch_python, *TORCHRUN, *RENDEZVOUS, TRAIN, env=environment)
    assert result.status == 0, result.stderr
    first, second = (json.loads((rewarp.folder / f"rank{rank}.json").read_text()) for rank in range(2))
    assert first["together"] == second["together"]
    assert first["together"] == pytest.approx(first["alone"], abs=1e-6)
    assert first["together"] == pytest.approx(first["pytorch"], abs=1e-6)

    # Five steps in each process, and five alone.
    assert {each["name"]: each["launches"] for each in result.json["kernels"]} == {"forward": 15, "backward": 15}
    assert len(list(rewarp.folder.glob("cold/*/extension-*/squash.so"))) == 1
