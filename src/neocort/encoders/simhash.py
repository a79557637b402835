"""The encoder for text."""

import re
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from neocort.core.arrays import Floats, Indices, Integers
from neocort.core.checks import flag, real, require
from neocort.core.errors import InputError
from neocort.core.jit.compiler import compiled
from neocort.core.jit.random import derive
from neocort.encoders.base import Encoder, hash_parameters

_WORD = re.compile(r"\w+")
_VOTES_PER_CALL = 2**18


@compiled(entry=True)
def _vote(hashes: Integers, weights: Floats, starts: Integers, seed: int, votes: Floats) -> None:
    """Each feature of a row votes on each bit, for or against, with a hashed strength times its weight."""
    for row in range(len(votes)):
        for feature in range(starts[row], starts[row + 1]):
            key, weight = derive(seed, hashes[feature]), weights[feature]
            for bit in range(votes.shape[1]):
                votes[row, bit] += weight * (derive(key, bit) >> 32)


@dataclass(frozen=True)
class SimHashEncoder(Encoder):
    """A similarity hash of tokens: documents share bits as far as they share tokens, in any order.

    A value is a string, which is split into words. In a sequence of values, each may instead be
    a list of tokens. A document without tokens has no bits on.

    Args:
        size: The number of bits.
        active: The number of bits that are on.
        weights: How much some tokens count. Others count 1, and 0 leaves a token out.
        token_similarity: Whether tokens that are spelled alike count as partly the same.
        case_sensitive: Whether capitals differ from small letters.
        seed: Decides the hash.

    >>> encoder = SimHashEncoder()
    >>> one, like, unlike = encoder.encode(["disk full on node a", "Disk full on node b", "user logged in"])
    >>> one.overlap(like) > 8, one.overlap(unlike) < 4
    (True, True)

    Charikar 2002, "Similarity estimation techniques from rounding algorithms".
    """

    _: KW_ONLY
    size: int = 400
    active: int = 21
    weights: Mapping[str, float] | Sequence[tuple[str, float]] = ()
    token_similarity: bool = False
    case_sensitive: bool = False
    seed: int = 0

    def _checked(self) -> dict[str, Any]:
        pairs = tuple(self.weights.items()) if isinstance(self.weights, Mapping) else self.weights
        valid = isinstance(pairs, list | tuple) and all(
            isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], str) for pair in pairs
        )
        require(valid, "weights must map tokens to numbers")
        return hash_parameters(self) | {
            "weights": tuple((token, real(f"weights[{token!r}]", weight, 0, 1e9)) for token, weight in pairs),
            **{name: flag(name, getattr(self, name)) for name in ("token_similarity", "case_sensitive")},
        }

    @cached_property
    def _weights(self) -> dict[str, float]:
        return {self._folded(token): weight for token, weight in dict(self.weights).items()}

    def _folded(self, text: str) -> str:
        return text if self.case_sensitive else text.casefold()

    def _tokens(self, document: Any) -> list[str]:
        if isinstance(document, str):
            return _WORD.findall(self._folded(document))
        if document is None or (isinstance(document, float) and document != document):
            return []
        tokens = list(document) if isinstance(document, Iterable) else [document]
        if not all(isinstance(token, str) for token in tokens):
            raise InputError(f"a document must be a string or a list of strings, not {document!r}")
        return [self._folded(token) for token in tokens]

    def _features(self, document: Any) -> list[tuple[str, float]]:
        """Tokens with their weights; or their runs of three letters, which together vote as strongly."""
        weight_of = self._weights.get
        features = [(token, weight) for token in self._tokens(document) if (weight := weight_of(token, 1.0))]
        if not self.token_similarity:
            return features
        return [
            (f" {token} "[start : start + 3], weight / len(token) ** 0.5)
            for token, weight in features
            for start in range(len(token))
        ]

    def positions(self, values: Any) -> Indices:
        documents = [self._features(document) for document in values]
        features = [feature for document in documents for feature in document]
        hashes = np.array([zlib.crc32(text.encode(errors="replace")) for text, _ in features], np.int64)
        weights = np.array([weight for _, weight in features], np.float64)
        starts = np.cumsum([0, *map(len, documents)])
        out, step = np.empty((len(documents), self.active), np.int32), max(_VOTES_PER_CALL // self.size, 1)
        for first in range(0, len(out), step):
            votes = np.zeros((min(step, len(out) - first), self.size))
            _vote(hashes, weights, starts[first:], self.seed, votes)
            out[first : first + step] = np.sort(votes.argpartition(-self.active)[:, -self.active :])
        out[starts[1:] == starts[:-1]] = -1
        return out
