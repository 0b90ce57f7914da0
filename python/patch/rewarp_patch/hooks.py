"""The ways in which this package changes others: after an import, around a call, and for some readers only."""

import functools
import importlib.machinery
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from types import ModuleType
from typing import Any

Function = Callable[..., Any]


class _Watcher:
    """A finder that lets the others find its module, and acts once that has run."""

    def __init__(self, name: str, action: Callable[[ModuleType], None]) -> None:
        self._name = name
        self._action = action
        self._searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if name != self._name or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec and spec.loader:
            around(spec.loader, "exec_module", self._execute)
        return spec

    def _execute(self, original: Function, module: ModuleType) -> None:
        original(module)
        if module.__name__ == self._name and self in sys.meta_path:
            sys.meta_path.remove(self)
            self._action(module)


def after_import(name: str, action: Callable[[ModuleType], None]) -> None:
    if name in sys.modules:
        action(sys.modules[name])
    else:
        sys.meta_path.insert(0, _Watcher(name, action))


def around(owner: Any, name: str, replacement: Function) -> Function:
    """Makes `owner.name(...)` call `replacement(original, ...)`, and returns the new function."""
    original = getattr(owner, name)

    @functools.wraps(original)
    def patched(*arguments: Any, **keywords: Any) -> Any:
        return replacement(original, *arguments, **keywords)

    setattr(owner, name, patched)
    return patched


def rewrite_arguments(owner: Any, name: str, rewrite: Callable[[dict[str, Any]], None]) -> None:
    """Lets `rewrite` change the arguments of a function written in Python, by name and with their defaults."""
    signature = inspect.signature(getattr(owner, name))

    def call(original: Function, /, *arguments: Any, **keywords: Any) -> Any:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        rewrite(bound.arguments)
        return original(*bound.args, **bound.kwargs)

    around(owner, name, call)


def is_torch(module_name: str | None) -> bool:
    """Whether code of that module must see the machine as it is. Only PyTorch's extension builder is deceived."""
    return (module_name or "").partition(".")[0] == "torch" and module_name != "torch.utils.cpp_extension"


def caller(depth: int) -> str:
    """The module whose code runs `depth` frames above the function that asks."""
    return sys._getframe(depth + 1).f_globals.get("__name__") or ""


def called_by_torch(depth: int = 1) -> bool:
    return is_torch(caller(depth + 1))


class _Disguised:
    def __init__(self, name: str, value: Any) -> None:
        self._name = name
        self._value = value

    def __get__(self, module: ModuleType | None, owner: type) -> Any:
        if module is None:
            return self
        return vars(module).get(self._name, self._value) if called_by_torch() else self._value

    def __set__(self, module: ModuleType, value: Any) -> None:
        if called_by_torch():
            vars(module)[self._name] = value
        else:
            self._value = value


def disguise(module: ModuleType, values: Mapping[str, Any]) -> None:
    """Gives a module these attributes for everybody but PyTorch, which keeps its own."""
    members = {name: _Disguised(name, value) for name, value in values.items()}
    module.__class__ = type(type(module).__name__, (type(module),), members)
