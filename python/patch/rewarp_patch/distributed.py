"""Process groups that ask for NCCL use Gloo, and modules are replicated as CPU modules are."""

from types import ModuleType
from typing import Any

from rewarp_patch.hooks import after_import, rewrite_arguments


def _use_gloo(given: dict[str, Any]) -> None:
    if given["backend"] is None or "nccl" in str(given["backend"]).lower():
        given["backend"] = "gloo"
    if "device_id" in given:
        given["device_id"] = None


def _without_devices(given: dict[str, Any]) -> None:
    given.update({name: None for name in ("device_ids", "output_device") if name in given})


def _patch_module(module: ModuleType) -> None:
    rewrite_arguments(module.DistributedDataParallel, "__init__", _without_devices)


def install(distributed: ModuleType) -> None:
    if distributed.is_available():
        rewrite_arguments(distributed, "init_process_group", _use_gloo)
        rewrite_arguments(distributed, "new_group", _use_gloo)
        rewrite_arguments(distributed, "barrier", _without_devices)
        after_import("torch.nn.parallel.distributed", _patch_module)
