"""The exceptions of rewarp. The text of each is what the command would print."""

import json
from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Diagnostic:
    severity: str
    code: str
    message: str
    file: str | None
    line: int | None
    column: int | None
    suggested_fix: str | None


class Error(RuntimeError):
    """The base of all. `diagnostics` has the errors first."""

    diagnostics: tuple[Diagnostic, ...] = ()


class KernelFault(Error):
    """The kernel did something wrong while it ran."""


class InputError(Error, ValueError):
    """The source, the spec or a launch is wrong."""


class CallError(InputError, TypeError):
    """The arguments of a call are not what the spec declares."""


class Unsupported(Error):
    """The kernel is valid, but this back end or this machine cannot run it."""


class InternalError(Error):
    """A bug in rewarp."""


class SpecWarning(UserWarning):
    """The spec is valid, but probably not what was meant."""


_BY_STATUS = {1: KernelFault, 2: InputError, 3: Unsupported, 4: InternalError}


def _from_report(status: int, text: str, report: str) -> Error:
    """The native module calls this with the command's exit status, its text and its JSON."""
    diagnostics = tuple(
        Diagnostic(*(found[field.name] for field in fields(Diagnostic))) for found in json.loads(report)["diagnostics"]
    )
    error = (CallError if diagnostics[0].code == "bad_call" else _BY_STATUS[status])(text)
    error.diagnostics = diagnostics
    return error
