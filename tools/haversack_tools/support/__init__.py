"""Support work through the SDK: trails, restores, audits and backups. Nothing here prints."""
