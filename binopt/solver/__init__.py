"""Choose the fewest binaries. OR-Tools is loaded only when a problem has no closed answer."""
