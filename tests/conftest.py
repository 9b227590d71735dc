"""Property tests are seeded, so every run tries the same examples. BINOPT_FUZZ=N tries N fresh ones instead."""

import os

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["support.snapshots"]

_EXAMPLES = int(os.environ.get("BINOPT_FUZZ", "0"))

settings.register_profile(
    "binopt",
    max_examples=_EXAMPLES or 60,
    derandomize=not _EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("binopt")


@pytest.fixture(scope="session", autouse=True)
def _each_test_is_a_project_of_its_own(tmp_path_factory):
    """binopt takes a folder with the sticky bit, like /tmp, for one that belongs to no project."""
    tmp_path_factory.getbasetemp().chmod(0o1700)
