"""A pack's odds for people: their terms, the disclosure table, and how two versions differ. No services."""
