import shutil

import pytest
from support.npu import install, replace_in, template_files
from support.package import write_directory
from support.samples import KERNELS

from binopt.commands.build import run_build
from binopt.pipeline.options import Settings
from binopt.read.project import toolkit


@pytest.fixture(autouse=True)
def no_toolkit(monkeypatch, tmp_path):
    for name in (*toolkit._VARIABLES, "CPATH", "TMPDIR", "ASCEND_CUSTOM_OPP_PATH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setattr(toolkit, "_INSTALL_PATHS", toolkit._INSTALL_PATHS[:1])
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cann(tmp_path):
    return install(tmp_path / "home/Ascend/cann")


@pytest.fixture
def run(cann):
    def run(path, output="out", dry_run=False, prove=False, progress=None, **settings):
        options = {"output": output, "toolkit": None, "dry_run": dry_run, "prove": prove, "progress": progress}
        return run_build(str(path), Settings(jobs=1, **settings), **options)

    return run


@pytest.fixture
def sample(tmp_path):
    return shutil.copytree(KERNELS / "bit_flip", tmp_path / "my ops 算子" / "bit_flip")


@pytest.fixture
def project(sample):
    """A project as msOpGen makes it, whose operator is for two SoCs."""
    replace_in(sample / "op_host/bit_flip.cpp", '("ascend910b")', '("ascend910b").AddConfig("ascend310p")')
    return write_directory(sample, template_files("ascend910b"))
