"""The spatial pooler, the layered Leabra network and the image classifier as scikit-learn estimators."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from neocort import htm, leabra, zeta
from neocort.core.arrays import Floats
from neocort.core.checks import whole
from neocort.core.errors import InputError
from neocort.core.extras import needing

with needing("sklearn"):
    from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Binarizer, MinMaxScaler, SplineTransformer
    from sklearn.utils import check_random_state
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import check_is_fitted, validate_data


class SpatialPooler(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """`htm.SpatialPooler` as a transformer: each row becomes a row of 0 and 1, one for each column.

    Features that are all 0 or 1 are the input bits. Otherwise each is a run of bits along its range.

    Args:
        boost: Without it, rows that share most of their bits all come to have the same columns.
        epochs: How many times `fit` presents the rows, each time in a new order.
        settings: Any other arguments of `htm.SpatialPooler`, such as `{"pool": 0.5}`.

    Attributes:
        pooler_: The fitted `htm.SpatialPooler`.

    >>> SpatialPooler(columns=100, active=5).fit_transform([[1.5, 20], [1.6, 21], [9.0, 70]]).sum(axis=1)
    array([5, 5, 5], dtype=uint64)
    """

    def __init__(
        self,
        columns: int = 2048,
        active: int | None = None,
        *,
        boost: float = 10.0,
        epochs: int = 5,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.columns, self.active, self.boost, self.epochs = columns, active, boost, epochs
        self.settings, self.random_state = settings, random_state

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Learn from the rows afresh."""
        features, seed = validate_data(self, X), _seed(self.random_state)
        self.code_ = _fit_code(features, knots=16, width=5)
        bits, generator = self.code_.transform(features) > 0, np.random.default_rng(seed)
        settings = {"active": self.active, "boost": self.boost, "seed": seed, **(self.settings or {})}
        self.pooler_ = htm.SpatialPooler(bits.shape[1], self.columns, **settings)
        for _ in range(whole("epochs", self.epochs, 0)):
            self.pooler_.run(generator.permutation(bits))
        self._n_features_out = self.pooler_.state.columns
        return self

    def transform(self, X: ArrayLike) -> NDArray[np.uint8]:
        """The active columns of each row. Nothing is learned."""
        check_is_fitted(self)
        bits = self.code_.transform(validate_data(self, X, reset=False)) > 0
        return np.asarray(self.pooler_.run(bits, learn=False).dense, np.uint8)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = []
        return tags


class _Classifier(ClassifierMixin, BaseEstimator):
    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def _number_classes(self, labels: NDArray[Any]) -> NDArray[np.intp]:
        """Set `classes_`, and return each label's place in it."""
        check_classification_targets(labels)
        self.classes_, places = np.unique(labels, return_inverse=True)
        if len(self.classes_) < 2:
            raise InputError("y has one class, and a classifier needs at least two")
        return places


class LeabraClassifier(_Classifier):
    """`leabra.Network.layered` as a classifier, with one output unit for each class.

    Features that are all 0 or 1 are the input layer. Otherwise each is a bump of activity along its range.

    Args:
        hidden: The size of each hidden layer.
        k_hebb: The Hebbian share of learning.
        epochs: The most times that `fit` presents the rows. It stops after five in a row with no error.
        settings: Any other arguments of `layered`, such as `{"rate": 0.05}`.

    Attributes:
        network_: The fitted `leabra.Network`.

    >>> x, y = [[1, 0, 1, 0], [0, 1, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1]], ["apart", "apart", "near", "near"]
    >>> LeabraClassifier().fit(x, y).score(x, y)
    1.0
    """

    def __init__(
        self,
        hidden: Sequence[int] = (64,),
        *,
        k_hebb: float | None = None,
        epochs: int = 100,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.hidden, self.k_hebb, self.epochs = hidden, k_hebb, epochs
        self.settings, self.random_state = settings, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the rows afresh."""
        features, labels = validate_data(self, X, y)
        places, self.code_ = self._number_classes(labels), _fit_code(features, knots=7, width=2)
        inputs, hidden = self._activities(features), np.atleast_1d(self.hidden).tolist()
        sizes = (inputs.shape[1], *hidden, len(self.classes_))
        active = (max(round(inputs.sum(axis=1).mean()), 1), *[None] * len(hidden), 1)
        seed = _seed(self.random_state)
        self.network_ = leabra.Network.layered(sizes, active, self.k_hebb, seed, **(self.settings or {}))
        self.network_.fit(inputs, np.eye(len(self.classes_))[places], self.epochs, patience=5)
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's share of the output's activity. Its units compete, so this overstates the winner."""
        check_is_fitted(self)
        activities = self.network_.predict(self._activities(validate_data(self, X, reset=False))) + 1e-9
        return np.asarray(activities / activities.sum(axis=1, keepdims=True))

    def _activities(self, features: NDArray[Any]) -> Floats:
        return np.asarray(np.clip(self.code_.transform(features), 0, 1))


class ImageClassifier(_Classifier):
    """`zeta.ImageClassifier`, for an array of images or of images flattened row by row.

    Args:
        shape: The height and width of flattened images, one of which may be -1. By default they are square.
        settings: Any other arguments of `zeta.ImageClassifier`, such as `{"framing": "canvas"}`.

    Attributes:
        classifier_: The fitted `zeta.ImageClassifier`.

    >>> images, names = zeta.line_drawings(each=1)
    >>> ImageClassifier().fit(images[:2].reshape(2, -1), names[:2]).classes_.tolist()
    ['anchor', 'bench']
    """

    def __init__(
        self,
        shape: tuple[int, int] | None = None,
        *,
        settings: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.shape, self.settings, self.random_state = shape, settings, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from the images afresh."""
        pixels, labels = validate_data(self, X, y, allow_nd=True)
        places, seed = self._number_classes(labels), _seed(self.random_state)
        self.classifier_ = zeta.ImageClassifier(seed, **(self.settings or {})).fit(
            self._images(pixels), places
        )
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """The probability of each of `classes_` for each image."""
        check_is_fitted(self)
        return self.classifier_.predict_proba(
            self._images(validate_data(self, X, reset=False, allow_nd=True))
        )

    def _images(self, pixels: NDArray[Any]) -> NDArray[Any]:
        if pixels.ndim > 2:
            return pixels
        side = math.isqrt(pixels.shape[1])
        try:
            return pixels.reshape(len(pixels), *(self.shape or (side, side)))
        except ValueError:
            wanted = f"of shape {self.shape}" if self.shape else "that is square; give shape=(height, width)"
            raise InputError(f"{pixels.shape[1]} features are no image {wanted}") from None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.classifier_tags.poor_score = True  # on scikit-learn's blobs, which are no images
        return tags


def _seed(random_state: Any) -> int:
    """A whole number is the model's own seed, so that an estimator and its model agree."""
    is_whole = isinstance(random_state, int | np.integer)
    return int(random_state if is_whole else check_random_state(random_state).randint(2**31))


def _fit_code(features: NDArray[Any], knots: int, width: int) -> Any:
    """A transformer of features into activities from 0 to 1, with about `width` units on for each."""
    if ((features == 0) | (features == 1)).all():
        return Binarizer(threshold=0.5).fit(features)
    places = np.linspace(np.zeros(features.shape[1]), 1, knots)
    return make_pipeline(MinMaxScaler(clip=True), SplineTransformer(degree=width - 1, knots=places)).fit(
        features
    )
