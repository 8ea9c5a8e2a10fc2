"""Python and NumPy values as JSON, with their types. What JSON lacks becomes {"type": ...}."""

import datetime
import math
import re
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from medlvq._util.typing import Array
from medlvq.objectives import ACP, AtPrecision, AtRecall, FBeta
from medlvq.proximity._molecules import Smiles

_COLLECTIONS = {kind.__name__: kind for kind in (tuple, set, frozenset)}
_TIMES: dict[str, Any] = {"date": datetime.date, "datetime": datetime.datetime}
_OBJECTIVES = {kind.__name__: kind for kind in (FBeta, ACP, AtRecall, AtPrecision)}
_DTYPE = re.compile(
    r"bool|u?int(8|16|32|64)|float(16|32|64)|object|[US]\d{1,9}|(datetime|timedelta)64\[\w+\]"
)
_ITEM_TYPES: dict[str, set[type]] = {"b": {bool}, "f": {float, int}, "U": {str}, "S": {bytes}}
_MOST_ARRAY_BYTES = 2**31


def encode(value: Any) -> Any:
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is Smiles:
        return str(value)
    if kind is float:
        return value if math.isfinite(value) else {"type": "float", "value": str(value)}
    if kind is list or kind is range:
        return [encode(item) for item in value]
    if isinstance(value, np.ndarray):
        return {"type": "array", **_encode_array(value)}
    if isinstance(value, np.generic):
        return {"type": "scalar", **_encode_array(np.asarray(value))}
    if kind is dict:
        return {"type": "dict", "value": [[encode(k), encode(v)] for k, v in value.items()]}
    if kind is bytes:
        return {"type": "bytes", "value": value.hex()}
    if kind in _COLLECTIONS.values():
        return {"type": kind.__name__, "value": [encode(item) for item in value]}
    if kind in _TIMES.values():
        return {"type": kind.__name__, "value": value.isoformat()}
    if kind in _OBJECTIVES.values():
        return {"type": kind.__name__, "value": {k: float(v) for k, v in asdict(value).items()}}
    raise TypeError(
        f"A model file cannot hold a {kind.__name__}. Labels and objects must be numbers, strings, "
        "bytes, dates or arrays, or lists, tuples, sets and dicts of them. For other objects, fit "
        "on a precomputed matrix and keep the prototypes yourself."
    )


def _encode_array(array: Array) -> dict[str, Any]:
    if array.dtype.kind == "f" and array.itemsize > 8:
        array = array.astype(np.float64)
    elif array.dtype.kind == "T":
        array = array.astype(object)
    dtype = array.dtype.str[1:] if array.dtype.kind in "US" else array.dtype.name
    if not _DTYPE.fullmatch(dtype):
        raise TypeError(f"A model file cannot hold an array of {dtype}.")
    flat = array.astype(np.int64) if array.dtype.kind in "Mm" else array
    return {"dtype": dtype, "shape": list(array.shape), "value": encode(flat.ravel().tolist())}


def decode(data: Any) -> Any:
    if isinstance(data, list):
        return [decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    kind: Any = data.get("type")
    value: Any = data.get("value")
    decoders: dict[str, Callable[[], Any]] = {
        "array": lambda: _decode_array(data),
        "scalar": lambda: _decode_array(data).reshape(1)[0],
        "float": lambda: float(value),
        "dict": lambda: dict(decode(value)),
        "bytes": lambda: bytes.fromhex(value),
        **dict.fromkeys(_COLLECTIONS, lambda: _COLLECTIONS[kind](decode(value))),
        **dict.fromkeys(_TIMES, lambda: _TIMES[kind].fromisoformat(value)),
        **dict.fromkeys(_OBJECTIVES, lambda: _OBJECTIVES[kind](**value)),
    }
    if kind not in decoders:
        raise ValueError(f"it holds a value of the unknown type {kind!r:.40}.")
    return decoders[kind]()


def _decode_array(data: dict[str, Any]) -> Array:
    name, shape, items = data.get("dtype"), data.get("shape"), decode(data.get("value"))
    if not (isinstance(name, str) and _DTYPE.fullmatch(name)):
        raise ValueError(f"an array has the unknown dtype {name!r:.40}.")
    dtype = np.dtype(name)
    if not (
        isinstance(shape, list)
        and isinstance(items, list)
        and all(type(size) is int and 0 <= size <= max(len(items), 2**16) for size in shape)
        and math.prod(shape) == len(items)
        and len(items) * dtype.itemsize <= _MOST_ARRAY_BYTES
    ):
        raise ValueError(f"an array's values do not fill its shape {shape!r:.40}.")
    if dtype.kind == "O":
        return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)

    if set(map(type, items)) <= _ITEM_TYPES.get(dtype.kind, {int}):
        with np.errstate(over="ignore"):
            array = np.array(items, dtype=np.int64 if dtype.kind in "Mm" else dtype)
        if dtype.kind == "f" or array.tolist() == items:  # nothing was cut off or wrapped round
            return array.view(dtype).reshape(shape)
    raise ValueError(f"an array of {name} holds values of another kind.")
