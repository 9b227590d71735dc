"""Run the user's own build, and compile each group of equal jobs once.

compiler.sh and relay.py stand in for the operator compiler. They ask this process what to do with each call:

    call      reads the command line and its entries: the jobs
    script    has recorder.py run the compile script, to see what each job is compiled from
    groups    finds the earlier job that is equal
    original  keeps a compiled job's files, and makes another's from them, with rename and sidecar
    session   takes a call through these steps
"""

from .driver import run_wrap
from .results import WrapResult

__all__ = ["WrapResult", "run_wrap"]
