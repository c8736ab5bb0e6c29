"""The inventory's part of the ledger: its tables, how commits become rows, and the questions they answer."""
