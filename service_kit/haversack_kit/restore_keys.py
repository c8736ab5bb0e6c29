"""The once keys that stop a history entry from being restored twice."""

import hashlib
import re

ENTRY_ID = re.compile(r"[0-9]{1,17}-[0-9]{1,17}-[0-9]{1,9}")


def restore_key(owner: str, entry_id: str) -> str:
    """It includes the owner: an entry's id is unique only in one history, and another owner may keep it."""
    return f"restore:{entry_id}:{hashlib.sha256(owner.encode()).hexdigest()[:12]}"


def entry_restored_by(owner: str, once_key: str) -> str:
    """Returns the id of the owner's entry that this is the key of, or "" if it is no such key."""
    named = re.fullmatch(rf"restore:({ENTRY_ID.pattern}):[0-9a-f]+", once_key)
    return named[1] if named and once_key == restore_key(owner, named[1]) else ""
