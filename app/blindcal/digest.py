"""Content hashes, used both as identities and as seeded randomness."""

import hashlib
import json
from uuid import uuid4

_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), check_circular=False).encode


def digest(*parts: object) -> str:
    """A 128-bit hex hash of JSON values. Stored data depends on it, so it must never change."""
    return hashlib.sha256(_encode(parts).encode()).hexdigest()[:32]


def new_canary() -> str:
    """Marks a study's files, so that they can be found if they leak into training data."""
    return f"blindcal-canary-{uuid4()}"
