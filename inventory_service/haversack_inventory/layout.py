"""The names and numbers of an owner's stored form. Lua gets each as a field of `constants`.

lua/state/records.lua and lua/state/index.lua describe the form itself.
"""

from haversack import values

HEADER = "owner"
"""The header's field in an owner's hash. Every other field is one of these two-byte prefixes and an id."""
ITEM_PREFIX = "i:"
CONTAINER_PREFIX = "c:"
OCCUPANCY_PREFIX = "o:"
HOLDING_PREFIX = "d:"

ITEM_EXTRAS = (
    "attributes",
    "bound",
    "unseen",
    "active",  # It is in its hotbar's active slot.
    "contents",  # The id of its first container.
    "containers",  # The ids of all of them, if there are several.
    "expires_at_ms",
    "reserved_for",
    "reserved_until_ms",
    "despawns_at_ms",
    "moves_at_ms",
    "move_to",
    "homeless",  # A refit has still to find it a place.
)
"""An item's optional fields. Its record ends with a map of those that it has."""

EXPORT_CUT = "cut"
"""The cut's field in an export's hash. lua/state/export.lua describes the rest."""
EXPORT_LISTED = "listed"
EXPORT_OWNER_PREFIX = "o:"
EXPORT_ROLL_PREFIX = "r:"

BAG_PREFIX = "@"
MAIN_CONTAINER = values.MAIN_CONTAINER
"""An item's container of this name has the id BAG_PREFIX and the item's id. Others add "/" and their name."""

NEVER = "never"
"""In the index, the expiry of a once key that has none."""
ROWS_IN_BAND = 16
"""The rows of a grid's occupancy that one record holds."""
TOTALS_MODULUS = 2**48
"""A holding's totals wrap round at this, so that they stay exact in Lua."""

# What protobuf can add to a stored record's size. Counting it makes an owner's size limit bound its snapshot.
BYTES_PER_RECORD = 48
BYTES_PER_ATTRIBUTE = 14
SLOTS_ATTRIBUTE = values.SLOTS_ATTRIBUTE
