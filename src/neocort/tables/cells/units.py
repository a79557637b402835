"""The units that dashboards and spreadsheets write into cells."""

from typing import NamedTuple


class Unit(NamedTuple):
    base: str
    """What the number is converted to. Empty for a plain number."""
    factor: float = 1.0


PLAIN = Unit("")

_LARGE = {"": 1.0, "k": 1e3, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15}
_SMALL = {"m": 1e-3, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "n": 1e-9}
_BINARY = {f"{prefix}i": 1024.0**power for power, prefix in enumerate("KMGTP", start=1)}
_DURATIONS = {
    1.0: "s sec secs second seconds",
    60.0: "min mins minute minutes",
    3600.0: "h hr hrs hour hours",
    86_400.0: "d day days",
    604_800.0: "week weeks",
    31_536_000.0: "year years",
}
_MAGNITUDES = {"k": 1e3, "K": 1e3, "M": 1e6, "Mil": 1e6, "Bil": 1e9, "Tri": 1e12}
_DATA = {"B": "B", "B/s": "B/s", "Bps": "B/s", "b": "bit", "bit": "bit"} | dict.fromkeys(
    ["b/s", "bit/s", "bps"], "bit/s"
)
_METRIC = ["W", "Wh", "V", "VA", "A", "Ah", "Hz", "J", "Pa", "bar", "g", "m", "l", "L", "Ω"]
_RATES = ["ops/s", "req/s", "io/s", "rd/s", "wr/s", "p/s", "c/s"]

UNSCALED = frozenset(["°", "°C", "°F", "dB", "dBm", "rpm", "ppm", "m/s", "km/h", "mph", "psi"])
CURRENCIES = frozenset(["$", "€", "£", "¥", "₹", "₩", "₽", "R$", "USD", "EUR", "GBP", "CHF", "kr", "zł"])

UNITS: dict[str, Unit] = {
    "": PLAIN,
    "%": Unit("%"),
    "bytes": Unit("B"),
    **{name: Unit(name) for name in UNSCALED | CURRENCIES},
    **{name: Unit("", factor) for name, factor in _MAGNITUDES.items()},
    **{name: Unit("s", factor) for factor, names in _DURATIONS.items() for name in names.split()},
    **{f"{prefix}s": Unit("s", factor) for prefix, factor in _SMALL.items()},
    **{
        prefix + name: Unit(base, factor)
        for name, base in _DATA.items()
        for prefix, factor in (_LARGE | _BINARY).items()
    },
    **{
        f"{prefix}{gap}{name}".strip(): Unit(name, factor)
        for name in _METRIC + _RATES
        for prefix, factor in (_LARGE | _SMALL).items()
        for gap in ("", " ")
    },
}
