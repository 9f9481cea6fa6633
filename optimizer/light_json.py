"""JSON for the hook's path: the standard library's C core, without the import of `json`.

That import compiles six regular expressions, which would take a twentieth of every hook call.
"""

import _json
from types import SimpleNamespace

from optimizer.light_typing import Any

# `int` refuses NaN and Infinity, which Python would take and JavaScript does not.
_OPTIONS: Any = SimpleNamespace(
    strict=True,
    object_hook=None,
    object_pairs_hook=None,
    parse_float=float,
    parse_int=int,
    parse_constant=int,
)


def loads(content: str | bytes) -> Any:
    """Like `json.loads`, which is left to name the fault in anything but a plain document."""
    try:
        text = (content if isinstance(content, str) else content.decode()).rstrip(" \t\r\n")
        value, end = _json.make_scanner(_OPTIONS)(text, 0)
        if end == len(text):
            return value
    except (StopIteration, ValueError, SystemError):
        pass
    import json

    return json.loads(content, parse_constant=int)


def dumps(value: Any) -> str:
    """Like `json.dumps`, for plain data."""
    quote = _json.encode_basestring_ascii
    encode = _json.make_encoder(None, str, quote, None, ": ", ", ", False, False, True)
    return "".join(encode(value, 0))
