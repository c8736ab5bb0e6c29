"""The SDK for blocking code and threads."""
