"""One model for each key. `Fleet` and the command both partition rows by key, and give them to a driver."""

from neocort.streams.fleet.model import Fleet

__all__ = ["Fleet"]
