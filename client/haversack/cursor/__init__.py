"""What a click or a drag would do, and what is on the cursor. No I/O; `haversack.Cursor` adds that."""

from haversack.cursor.gestures import Gesture, resolve
from haversack.cursor.hold import HeldItemChanged, Hold
from haversack.cursor.resolution import Action, Resolution

__all__ = ["Action", "Gesture", "HeldItemChanged", "Hold", "Resolution", "resolve"]
