"""Commands with made-up secrets in them."""

import random
import re
import uuid
from string import ascii_letters, ascii_lowercase, ascii_uppercase, digits

from tests.support import FIXTURES

SHAPES = (FIXTURES / "secret-shapes.txt").read_text().splitlines()
_ALPHABETS = {
    "TOKEN": (ascii_letters + digits, 36),
    "SHORT": (ascii_letters + digits, 24),
    "HEX": ("0123456789abcdef", 32),
    "UPPER": (ascii_uppercase + digits, 16),
    "LOWER": (ascii_lowercase + digits, 32),
    "BASE64": (ascii_letters + digits + "+/", 40),
    "URLSAFE": (ascii_letters + digits + "-_", 43),
    "SYMBOLS": (ascii_letters + digits + "!#$%&*@^", 24),
}


def drawn(shape, seed):
    """`shape` with its placeholder filled in, and the secret that fills it."""
    draw = random.Random(f"{shape}{seed}")
    kind = re.search("@([A-Z]+(?:64)?)", shape)[1]
    if kind == "WORD":
        secret = draw.choice(["marmalade", "Tangerine", "hunter2", "correct-horse", "S3cret!pw"])
    elif kind == "UUID":
        secret = str(uuid.UUID(int=draw.getrandbits(128)))
    else:
        alphabet, length = _ALPHABETS[kind]
        secret = "".join(draw.choices(alphabet, k=length))
    return shape.replace(f"@{kind}", secret), secret


def shows(text, secret):
    """Whether `text` gives away a third of a long secret, or all of a short one."""
    size = min(len(secret), max(len(secret) // 3, 8))
    return any(secret[i : i + size] in text for i in range(len(secret) - size + 1))
