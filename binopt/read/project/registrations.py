"""The old home of `unseen_reach`."""

from ..reach import unseen_reach as unseen_reach
