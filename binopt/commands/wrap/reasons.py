"""Why a job was compiled, or copied. The record of times stores the codes, so their meanings never change."""

from __future__ import annotations

from typing import NamedTuple

# Each completes "compiled, because ...".
REASONS = {
    "equal": "an earlier job is equal",
    "first": "it is the first job of its operator",
    "flags": "it has other flags than the earlier jobs",
    "tensors": "it has other formats, optional tensors or attributes than the earlier jobs",
    "options": "the script gives it other options than the earlier jobs",
    "sources": "it has other kernel files than the earlier jobs",
    "environment": "it has another environment than the earlier jobs",
    "types": "the kernel sees its types",
    "debug": "it is a debug build",
    "call": "the call is not understood",
    "script": "the compile script is not understood",
    "kernel": "the kernel cannot be followed",
    "files": "the equal job's files are not understood",
    "name-length": "the equal job's object cannot take a name of another length",
    "failed": "the equal job did not finish",
    "verify": "--verify compiles what could be copied",
    "fault": "binopt had a fault",
}


class Reason(NamedTuple):
    code: str  # a key of REASONS
    detail: str = ""


class Doubt(Exception):
    """The job has to be compiled."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.reason = Reason(code, detail)


def reason_for(cause: Exception) -> Reason:
    """A fault in binopt costs time, never the build."""
    return cause.reason if isinstance(cause, Doubt) else Reason("fault", f"{type(cause).__name__}: {cause}")
