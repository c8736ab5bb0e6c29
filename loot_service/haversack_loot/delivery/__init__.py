"""Takes a Drop, a Spawn or a Grant from its request to the receiver's inventory. Start at flow.py."""
