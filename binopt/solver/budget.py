"""The time that solving one operator may take."""

from __future__ import annotations

import time


class Budget:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end: float | None = None
        self.ran_out = False  # some search was cut short by the clock

    def seconds_left(self) -> float:
        """The clock starts with the first search, so a table with a closed answer is never short of time."""
        if self._end is None:
            self._end = time.monotonic() + self._seconds
        return max(0.0, self._end - time.monotonic())

    def is_spent(self) -> bool:
        """For work that is given up when this is true."""
        spent = not self.seconds_left()
        self.ran_out |= spent
        return spent
