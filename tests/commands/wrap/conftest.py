import pytest
from support.wrapping import Staged


@pytest.fixture
def staged(tmp_path, monkeypatch):
    return Staged(tmp_path / "my ops", monkeypatch)
