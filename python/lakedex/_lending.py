"""Lends Python functions to the extension. `src/duckdb/base/lent.h` has the contract."""

from __future__ import annotations

import ctypes
import json
from collections.abc import Callable
from typing import Any, TypeAlias

Json: TypeAlias = dict[str, Any]

_GIVE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_char_p)
_LENT = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_void_p, _GIVE)


def lent(serve: Callable[[Json, bytes], Json]) -> object:
    """If `serve` raises, the answer names only the exception's type, since its message may quote credentials."""

    def call(question: bytes, address: int | None, size: int, asker: int, give: Callable[[int, bytes], None]) -> None:
        try:
            answer = serve(json.loads(question), ctypes.string_at(address, size) if address else b"")
        except BaseException as error:  # ctypes would print it
            answer = {"problem": f"{type(error).__name__} was raised. Check the credentials and their settings."}
        give(asker, json.dumps(answer).encode())

    return _LENT(call)
