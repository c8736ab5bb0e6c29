"""Watch streams.

A delta comes from Redis down a `connection`, one for each primary, which `subscriber` keeps subscribed. `hub`
decodes it and fans it out, and each `watcher` keeps its own stream gapless.
"""
