"""The messages and stubs generated from protos/haversack/v1."""
