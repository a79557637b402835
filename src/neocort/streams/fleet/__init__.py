"""One model for each key. `Fleet` and the command both split rows into portions and give them to a driver."""

from neocort.streams.fleet.model import Fleet

__all__ = ["Fleet"]
