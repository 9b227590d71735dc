"""Check and minimise the kernel binaries of Ascend C operators."""

__version__ = "0.1.0"
