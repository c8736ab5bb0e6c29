"""Puts into words the failures that need no traceback."""

from rich.text import Text

from haversack.credentials import BadCredentials
from haversack.errors import HaversackError
from haversack_tools.commands.packs import print_refusal
from haversack_tools.local.processes import StartFailed
from haversack_tools.pack import PackError
from haversack_tools.text.terminal import CommandFailed, err


def explain(error: Exception) -> bool:
    """Prints the cause of an expected error. Returns False, having printed nothing, for a bug."""
    match error:
        case PackError():
            print_refusal(error)
            return True
        case HaversackError():
            cause = f"{error.message} ({error.reason})"
        case OSError() if error.filename:
            cause = f"{error.filename}: {error.strerror}"
        case CommandFailed() | BadCredentials() | StartFailed() | OSError():
            cause = str(error)
        case UnicodeEncodeError():  # Python lets such bytes into an argument, and protobuf does not.
            cause = f"{error.object!a} is not valid UTF-8"
        case _:
            return False
    err.print(Text.assemble(("error: ", "bold red"), cause))
    return True
