"""Compress JSON data into a script, the only resource that a file:// page can load. loader.js decodes it."""

import base64
import gzip
import hashlib
import json
from typing import Any, NamedTuple

_MIN_INTERNED_LENGTH = 24  # a shorter string is stored inline


class Pack(NamedTuple):
    """`name` is a hash of the content, so a browser's cache cannot mix two builds."""

    name: str
    script: str

    def to_file(self) -> tuple[str, bytes]:
        """Return the pack's path in the site, and its content."""
        return f"data/{self.name}.js", self.script.encode()


def make_pack(value: Any) -> Pack:
    serialized = json.dumps(_intern_values(value), separators=(",", ":"), allow_nan=False)
    compressed = gzip.compress(serialized.encode(), mtime=0)
    name = hashlib.sha256(compressed).hexdigest()[:16]
    return Pack(name, f'lmpRegisterPack("{name}", "{base64.b64encode(compressed).decode()}");\n')


def _intern_values(root: Any) -> list[Any]:
    """Return a table with each distinct long string, list and dict once, and `[root]` last.

    Within an entry, `[i]` refers to entry i. States repeat each other at distances beyond gzip's window.
    """
    table: list[Any] = []
    indices: dict[tuple[bool, str], int] = {}

    def intern_value(value: Any) -> Any:
        if isinstance(value, dict):
            value = {name: intern_value(item) for name, item in value.items()}
        elif isinstance(value, list | tuple):
            value = [intern_value(item) for item in value]
        elif not isinstance(value, str) or len(value) < _MIN_INTERNED_LENGTH:
            return value
        key = (True, value) if isinstance(value, str) else (False, repr(value))
        if key not in indices:
            indices[key] = len(table)
            table.append(value)
        return [indices[key]]

    intern_value([root])
    return table
