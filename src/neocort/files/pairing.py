"""Pairing results with the labels that are named after them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from neocort.core.errors import InputError
from neocort.files.formats.sniffing import SUFFIXES
from neocort.tables.messages import quoted

_EXTENSIONS = re.compile(f"({'|'.join(map(re.escape, SUFFIXES))})+$", re.IGNORECASE)


def without_extensions(name: str) -> str:
    """A table's name without what tells its format.

    >>> without_extensions("cpu.v2.xlsx.csv.gz")
    'cpu.v2'
    """
    return _EXTENSIONS.sub("", name)


def match(addresses: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """Pair each result with the one name whose end agrees longest with its address, extensions aside."""
    ending_in = defaultdict(list)
    for name in names:
        for ending in _endings(name):
            ending_in[ending].append(name)
    claims, unsure = defaultdict(list), {}
    for result, address in addresses.items():
        ending = next((each for each in _endings(address) if each in ending_in), ())
        if ending:
            fitting = [name for name in ending_in[ending] if _endings(name)[0] == ending] or ending_in[ending]
            if len(fitting) > 1:
                unsure[result] = fitting
            else:
                claims[fitting[0]].append((len(ending), result))
    for result, fitting in unsure.items():
        if not all(name in claims for name in fitting):
            raise InputError(f"{result}: its labels could be any of {quoted(fitting, 3)}")
    return {_closest(name, rivals): name for name, rivals in claims.items()}


def _closest(name: str, rivals: Sequence[tuple[int, str]]) -> str:
    closest = [result for length, result in rivals if length == max(rivals)[0]]
    if len(closest) > 1:
        raise InputError(f"the labels for {quoted([name])} fit more than one result: {quoted(closest, 3)}")
    return closest[0]


def _endings(path: str) -> list[tuple[str, ...]]:
    parts = tuple(map(without_extensions, path.split("/")))
    return [parts[start:] for start in range(len(parts))]
