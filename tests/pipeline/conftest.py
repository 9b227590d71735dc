import pytest
from support.compiled import kernel, project
from support.operators import write


@pytest.fixture
def folded(tmp_path, monkeypatch):
    """int32 runs on the float32 binary of a kernel that has a header."""
    folder = project(tmp_path / "copy", kernel("Move(x, y);", '\n#include "move.h"\n'), asks="FLOAT FLOAT")
    write(folder / "op_kernel/move.h", "template <class E> void Move(E* x, E* y) { y[1] = x[1]; }\n")
    monkeypatch.chdir(folder)
    return folder
