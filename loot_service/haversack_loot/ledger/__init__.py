"""The loot service's ledger: its rows and totals, and all that is read from them."""
