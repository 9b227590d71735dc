"""The time that solving one operator may take."""

from __future__ import annotations

import time

UNTIMED_COLUMNS = 2_000  # up to here, the work before a search takes a moment, and does not start the clock


class Budget:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._end: float | None = None
        self.ran_out = False  # some search was cut short by the clock

    def start(self) -> float:
        """Start the clock, unless it runs already. Returns when time is up."""
        if self._end is None:
            self._end = time.monotonic() + self._seconds
        return self._end

    def seconds_left(self) -> float:
        """The clock starts here at the latest, so loading OR-Tools does not count for a small table."""
        return max(0.0, self.start() - time.monotonic())

    def is_spent(self) -> bool:
        """For work that is given up when this is true."""
        spent = not self.seconds_left()
        self.ran_out |= spent
        return spent
