"""The ledger's machinery, which both services use: from outboxes in Redis to rows in SQL, and on to a feed.

A service appends to an outbox in the script that makes a change. The `archiver` moves the entries into rows,
with the service's `Books` saying which. `Ledger` is what a service calls.
"""

from haversack_kit.ledger.books import Books, Chores
from haversack_kit.ledger.database import Session
from haversack_kit.ledger.feed import FeedRow, Selection, add_records
from haversack_kit.ledger.head import Head
from haversack_kit.ledger.ledger import Ledger
from haversack_kit.ledger.outboxes import CLOCK_MARGIN_MS, Entry, EntryId, Layout
from haversack_kit.ledger.page import ERASURE, GAP, PUBLICATION, Page
from haversack_kit.ledger.sql import Sql
from haversack_kit.ledger.totals import DAY_MS, days_between, in_64_bits

__all__ = [
    "CLOCK_MARGIN_MS",
    "DAY_MS",
    "ERASURE",
    "GAP",
    "PUBLICATION",
    "Books",
    "Chores",
    "Entry",
    "EntryId",
    "FeedRow",
    "Head",
    "Layout",
    "Ledger",
    "Page",
    "Selection",
    "Session",
    "Sql",
    "add_records",
    "days_between",
    "in_64_bits",
]
