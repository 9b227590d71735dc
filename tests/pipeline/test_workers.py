"""Worker processes: their results, their failures, and their end."""

import multiprocessing
import subprocess
import sys
import time

import pytest

from binopt.base import parallel
from binopt.base.findings import BinoptError, error
from binopt.base.workers import Workers

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="needs fork")

DIES_HALFWAY = """
import os, signal
from multiprocessing.connection import Connection
from binopt.base.findings import BinoptError
from binopt.base.workers import Workers

def send_half(pipe, data):
    os.write(pipe.fileno(), data[: (len(data) + 1) // 2] if len(data) > 100 else data)
    if len(data) > 100:
        os.kill(os.getpid(), signal.SIGKILL)

def work(size):
    Connection._send = send_half
    return bytes(size)

try:
    with Workers(work, [50_000], 1, True) as workers:
        workers.next_result()
except BinoptError as failure:
    print(failure.finding.code, failure.finding.help)
"""


@needs_fork
def test_a_worker_that_dies_halfway_through_its_result_is_an_error_and_no_endless_wait():
    done = subprocess.run([sys.executable, "-c", DIES_HALFWAY], capture_output=True, text=True, timeout=30)
    assert (done.stdout, done.stderr) == ("limit-exceeded try --jobs 1\n", "")


@pytest.mark.parametrize("fork", [pytest.param(True, marks=needs_fork), False])
def test_results_come_in_order_whichever_is_done_first(monkeypatch, fork):
    monkeypatch.setattr(parallel, "_FORKS", fork)
    if not fork:
        context = multiprocessing.get_context("spawn")
        monkeypatch.setattr(multiprocessing, "get_context", lambda _: context)
    items = list(range(300))
    assert list(parallel.map_in_order(list, items, 3, weight=lambda item: item % 7)) == items
    assert multiprocessing.active_children() == []


@needs_fork
def test_a_failure_reaches_the_caller_with_its_place_and_ends_the_other_workers():
    def refuse(seconds):
        time.sleep(seconds)
        raise error("bad-setting", "no")

    with pytest.raises(BinoptError, match="no") as raised, Workers(refuse, [600, 0], 2, True) as workers:
        workers.next_result()
    assert "in refuse" in str(raised.value.__cause__)
    assert multiprocessing.active_children() == []
