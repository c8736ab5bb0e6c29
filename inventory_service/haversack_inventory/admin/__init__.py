"""Export, import and audit: their RPCs, the checks of a copy's records, and what a rollback would undo."""
