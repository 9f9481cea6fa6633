"""Keeps compiled TOML in a private file, so that a usual run parses none."""

from __future__ import annotations

import marshal
import mmap
import os
import sys
from collections.abc import Callable, Sequence

from optimizer.catalog.entry import Table
from optimizer.light_typing import Any
from optimizer.workspace.paths import cache_folder

_SEAL_BYTES = 12

remarks: set[str] = set()
"""What this process has found wrong with the cache, for `hook status` to report."""


def cached(sources: Sequence[str], build: Callable[[], Table]) -> Table:
    """What `build` returns, built again whenever one of `sources` changes.

    The bytes under the key `packed` are not read but mapped, as a run needs few of them.
    """
    stamp = hash(tuple([(s.st_mtime_ns, s.st_ctime_ns, s.st_size) for s in map(os.stat, sources)]))
    try:
        if stored := _load(_path(sources[0]), stamp):
            return stored
    except OSError:
        pass  # A missing cache is simply built.
    except ValueError:
        remarks.add("The cache was damaged, and has been built again.")
    compiled = build()
    packed = compiled.get("packed", b"")
    _store(_path(sources[0]), sealed((stamp, len(packed), compiled | {"packed": b""})) + packed)
    return compiled


def invalidate(source: str) -> None:
    """Break the seal of the cache of `source`. Windows cannot delete a file that is mapped."""
    with open(_path(source), "r+b") as file:
        file.write(bytes(_SEAL_BYTES - 1) + b"!")


def sealed(value: object) -> bytes:
    """`value` as bytes, after their length and checksum."""
    data = marshal.dumps(value)  # type: ignore[arg-type]
    return len(data).to_bytes(4) + _checksum(data) + data


def unsealed(content: bytes | memoryview, start: int = 0) -> Any:
    """The value that `sealed` made of the bytes at `start`. Raises ValueError if they changed."""
    seal = bytes(content[start : start + _SEAL_BYTES])
    data = content[start + _SEAL_BYTES :][: int.from_bytes(seal[:4])]
    if not data or seal[4:] != _checksum(data):
        raise ValueError("the cache is damaged")
    return marshal.loads(data)


def _checksum(data: bytes | memoryview) -> bytes:
    # The hash of a number is its remainder by a large prime: a checksum that needs no import.
    return hash(int.from_bytes(data)).to_bytes(8)


def _path(source: str) -> str:
    name = f"{hash(tuple(os.fsencode(source))) & 0xFFFFFFFFFFFF:x}"
    return os.path.join(cache_folder(), f"{name}.sealed.{sys.implementation.cache_tag}")


def _load(path: str, stamp: int) -> Table | None:
    with open(path, "rb", buffering=0) as file:
        if not _is_private(os.fstat(file.fileno())):
            return None
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
    stored_stamp, size, stored = unsealed(content)
    return dict(stored, packed=content[len(content) - size :]) if stored_stamp == stamp else None


def _is_private(status: os.stat_result) -> bool:
    """Whoever can write the cache can make any command green."""
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _store(path: str, data: bytes) -> None:
    import tempfile

    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as folder:
            descriptor, draft = tempfile.mkstemp(dir=folder)
            with open(descriptor, "wb") as file:
                file.write(data)
            os.replace(draft, path)
    except OSError:
        remarks.add(f"{cache_folder()} cannot be written, so each call is slow.")
