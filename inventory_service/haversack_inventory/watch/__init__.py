"""Watch streams: `subscriber` hears Redis, `hub` fans out, and each `watcher` keeps its stream gapless."""
