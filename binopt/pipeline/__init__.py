"""The one path of `check` and `suggest`: select, gather evidence, check or propose, gate."""
