"""What happens around a gRPC call: starting, tokens, limits on load, statuses, health, logs and metrics."""
