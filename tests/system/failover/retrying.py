"""For links whose timeout is so short that a busy machine may miss it."""

from haversack import errors

TRIES = 30


async def answered(link, *command):
    """Repeats a command, as a client would on a machine too busy for the first try."""
    for tries_left in reversed(range(TRIES)):
        try:
            return await link.ask_durably(*command)
        except errors.Unavailable:
            if not tries_left:
                raise
    return None
