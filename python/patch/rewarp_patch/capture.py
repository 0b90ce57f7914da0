"""Records the sources of each extension that is compiled at run time, and with --capture-only stops there."""

import contextvars
import os
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

from rewarp_patch import records
from rewarp_patch.hooks import Function, around, rewrite_arguments

_functions: contextvars.ContextVar[Sequence[str]] = contextvars.ContextVar("functions", default=())


class CapturedModule(ModuleType):
    """Stands for an extension that was not built."""

    def __getattr__(self, name: str) -> Function:
        if name.startswith("__"):
            raise AttributeError(name)

        def refuse(*arguments: Any, **keywords: Any) -> NoReturn:
            raise RuntimeError(f"{self.__name__}.{name} cannot run: `rewarp patch --capture-only` builds nothing")

        return refuse


def _is_capture_only() -> bool:
    return os.environ.get("REWARP_PATCH_MODE") == "capture-only"


def _remember_functions(given: dict[str, Any]) -> None:
    functions = given["functions"] or ()
    _functions.set([functions] if isinstance(functions, str) else list(functions))


def _compile(original: Function, name: str, sources: Sequence[str], *arguments: Any, **keywords: Any) -> Any:
    records.note_sources(name, sources, _functions.get())
    _functions.set(())
    return CapturedModule(name) if _is_capture_only() else original(name, sources, *arguments, **keywords)


def _build(original: Function, command: Any) -> None:
    for extension in command.extensions:
        records.note_sources(extension.name, extension.sources)
    if _is_capture_only():
        command.extensions = []
    else:
        original(command)


def install(cpp_extension: ModuleType) -> None:
    rewrite_arguments(cpp_extension, "load_inline", _remember_functions)
    around(cpp_extension, "_jit_compile", _compile)
    around(cpp_extension.BuildExtension, "build_extensions", _build)
