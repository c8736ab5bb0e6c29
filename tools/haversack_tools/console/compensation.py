"""A compensation, in the steps that the page drives. The console keeps nothing between them."""

from typing import Annotated

from pydantic import Base64Bytes, Field

from haversack import Inventory, errors
from haversack_tools.console.access import Visitor
from haversack_tools.console.acts import Act, Items
from haversack_tools.console.answers import Json
from haversack_tools.console.forms import Form, Id, IdOrNone, Note
from haversack_tools.pack.findings import Unreadable
from haversack_tools.pack.readers.text_file import MOST_BYTES
from haversack_tools.support.compensation import compensate
from haversack_tools.support.owner_list import read_owner_list

OWNERS_IN_STEP = 250


class Audience(Form):
    """A template, or else a file."""

    most_bytes = MOST_BYTES
    template: IdOrNone = ""
    file: Base64Bytes = b""
    file_name: Note = "The list"


class Step(Act, Items):
    most_bytes = 256 * 1024
    owners: Annotated[list[Id], Field(max_length=OWNERS_IN_STEP)]
    once_key: Id


def audience(visitor: Visitor, form: Audience) -> Json:
    if not visitor.may_give():
        raise errors.PermissionDenied("a reader's token can give nothing")
    if form.template:
        with visitor.connect(Inventory) as inventory:
            owners = sorted(inventory.list_owners(template=form.template))
    else:
        try:
            owners = read_owner_list(form.file, form.file_name)
        except Unreadable as fault:
            raise errors.InvalidRequest(f"{fault.place}: {fault}") from None
    return {"owners": owners, "step": OWNERS_IN_STEP}


def step(visitor: Visitor, form: Step) -> Json:
    with visitor.connect(Inventory, coalesce=True) as inventory:
        deliveries = compensate(
            inventory,
            form.owners,
            form.addition(),
            once_key=form.once_key,
            note=form.reason,
            dry_run=form.preview,
        )
        return {"deliveries": [each._asdict() for each in deliveries]}
