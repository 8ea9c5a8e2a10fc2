"""Short digests of objects by their content, the same in every process."""

import hashlib
from collections.abc import Mapping, Set
from functools import partial
from inspect import isroutine
from typing import Any

import joblib
import numpy as np
from sklearn.base import BaseEstimator

DIGEST_BYTES = 16


def digest(value: Any) -> bytes:
    """Equal for equal content. A function is known by its name, since its code says too little."""
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str):
        return _hashed("str", value.encode("utf-8", "surrogatepass"))
    if value is None or isinstance(value, bytes | int | float):
        return _hashed("literal", repr(value).encode())
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return _hashed(f"array {value.dtype.str} {value.shape}", value.tobytes())
    if isinstance(value, list | tuple | np.ndarray):
        return _hashed(type(value).__name__, *map(digest, value))
    if isinstance(value, Mapping | Set):
        items = value.items() if isinstance(value, Mapping) else value
        return _hashed("unordered", *sorted(map(digest, items)))
    if isinstance(value, BaseEstimator):
        settings = value.get_params(deep=False)
        if "f" in settings:
            settings["f"] = function_name(settings["f"])
        return digest((type(value).__name__, settings, learned_by(value)))
    try:
        return _hashed("pickle", joblib.hash(value).encode())
    except Exception as error:  # an object's own pickling may raise anything
        raise TypeError(
            f"Cached knows objects by their content, and a {type(value).__name__} cannot be "
            "pickled. Pass text or arrays, and let the metric build its objects from them."
        ) from error


def learned_by(estimator: BaseEstimator) -> dict[str, Any]:
    return {name: part for name, part in vars(estimator).items() if name.endswith("_")}


def function_name(function: Any) -> Any:
    """A callable object may count its calls or hold a connection, so only its class counts."""
    if isinstance(function, partial):
        arguments = dict([*enumerate(function.args), *function.keywords.items()])
        return function_name(function.func), {
            key: function_name(given) if callable(given) else given
            for key, given in arguments.items()
        }
    named = function if isroutine(function) else type(function)
    module = str(getattr(named, "__module__", "")).replace("__mp_main__", "__main__")
    return f"{module}.{getattr(named, '__qualname__', named.__name__)}"


def _hashed(kind: str, *parts: bytes) -> bytes:
    return hashlib.blake2b(
        b"".join([kind.encode(), b"\0", *parts]), digest_size=DIGEST_BYTES
    ).digest()
