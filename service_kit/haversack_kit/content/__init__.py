"""What the catalog and the loot tables share: field types, attributes, tags, and numbered versions."""
