"""The `haversack` command: content files, a local stack, the demo, support work and the web console."""
