"""Every bound on requests and stored data. Each is checked before any write, and refused by name."""

ID_CHARACTERS = 128
NOTE_CHARACTERS = 256
TAGS = 64
LEVEL = 1_000_000
STACK_COUNT = 10**12
WEIGHT = 10**9
SECONDS = 100 * 365 * 24 * 3600
COORDINATE = 10**15

ATTRIBUTES = 64
ATTRIBUTE_BYTES = 4096

GRID_SIDE = 128
SLOTS = 128
BAG_DEPTH = 8
CONTAINERS_IN_ITEM = 16
MEMBERS = 1000
RESERVED_FOR = 100

CONTAINERS_IN_OWNER = 256
ITEMS_IN_OWNER = 10_000
# Enough for the most items, with 12 attributes each. It bounds a snapshot's size too.
OWNER_BYTES = 8 * 1024 * 1024
# What a headroom guard allows for a stack, which may bring its definition's rules with it.
USUAL_STACK_BYTES = 1024

OPERATIONS_IN_TRANSACTION = 128
LOTS_IN_TRANSACTION = 1000
CREATED_IN_TRANSACTION = 1000
# The attributes and reservations on the stacks that one transaction creates, each with an overhead.
CARGO_BYTES = 256 * 1024
ATTRIBUTE_OVERHEAD = 32
RESERVATION_OVERHEAD = 8
TRANSACTIONS_IN_BATCH = 512
OWNERS_IN_WATCH = 1000
PAGE_SIZE = 1000
IDS_IN_FEED_FILTER = 1000

CONTENT_BYTES = 15 * 1024 * 1024
REQUEST_BYTES = 16 * 1024 * 1024
JSON_REQUEST_BYTES = 1024 * 1024
VALUES_IN_REQUEST = 250_000
# Once a batch's answer is this large, the entries that are left are to be sent again.
BATCH_ANSWER_BYTES = 16 * 1024 * 1024
# One owner's export. Only once keys can bring it anywhere near.
EXPORT_BYTES = 256 * 1024 * 1024

TABLE_NESTING = 64
# The most that a table's `rolls` may be, and a call's `draws` or `quantity`.
PICKS_IN_ROLL = 1000
# The picks that all the draws of one call make together, at every depth.
PICKS_IN_CALL = 20_000
STACKS_IN_ROLL = 1000
PITY_TRIES = 1_000_000
# The counters that one player may have, including those of limits and boxes.
PITY_COUNTERS = 10_000
LUCK = 1_000_000
SCATTER_CANDIDATES = 1000
