"""The SDK for asyncio, and the source that `haversack.sync` is generated from."""
