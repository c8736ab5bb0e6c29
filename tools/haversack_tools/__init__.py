"""The `haversack` command: content files, a local stack and the demo."""
