"""The audit, export and import of one owner. They work on a copy of its records, without I/O."""
