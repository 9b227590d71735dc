"""Read a project: its files, settings and CMake, and so what it builds and how it is called."""
