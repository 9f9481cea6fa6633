"""Masks secrets that only their context shows.

`echo hunter2` holds no secret until it is seen in front of `| docker login --password-stdin`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Callable
from functools import lru_cache

from optimizer.redact import MASK, has_secret, mask, secrets_in
from optimizer.risk import Segment, Verdict

_JSON_STRING = r'''"(?:[^"\\]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"'''
_mask_often = lru_cache(maxsize=4096)(mask)


def redactor_for(command: str) -> Callable[[str], str]:
    """The function that masks any text made from `command`."""
    secrets = sorted(secrets_in(command), key=len, reverse=True)
    if not secrets:
        return _mask_often
    pattern = re.compile("|".join(map(re.escape, secrets)))
    return lambda text: pattern.sub(MASK, mask(text))


def redact_json_line(line: str) -> str:
    """A line of a JSON file, masked as its strings read rather than as JSON escapes them."""
    return mask(re.sub(_JSON_STRING, _masked_string, line))


def _masked_string(string: re.Match[str]) -> str:
    text = json.loads(string[0], strict=False)
    return json.dumps(mask(text), ensure_ascii=False) if has_secret(text) else string[0]


def hidden(verdict: Verdict, command: str) -> Verdict:
    """`verdict`, with no secret of `command` in its texts and reasons."""
    hide = redactor_for(command)
    # A clean command can still get a reason that quotes a secret from a manifest.
    is_clean = hide is _mask_often
    if is_clean and all(hide(f.reason) == f.reason for s in verdict.segments for f in s.findings):
        return verdict
    segments = [
        Segment(hide(s.text), s.grade, tuple(f._replace(reason=hide(f.reason)) for f in s.findings))
        for s in verdict.segments
    ]
    return Verdict(verdict.grade, tuple(segments))
