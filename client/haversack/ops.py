"""One function for each operation. operations.proto states the rules.

inventory.apply("ada", ops.add("rusty_sword"), ops.equip(ops.made_by(0)))
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from haversack import values
from haversack.arguments import checked
from haversack.v1 import operations_pb2 as pb
from haversack.v1.operations_pb2 import Operation
from haversack.v1.state_pb2 import AccessMode, ContainerSpec, Position

# Re-exported, so that `ops` alone is enough to write a transaction.
from haversack.values import ItemLike, LotLike, OnNoRoom, Value, Where
from haversack.values import active_item as active_item
from haversack.values import as_seen as as_seen
from haversack.values import cell as cell
from haversack.values import drop_terms as drop_terms
from haversack.values import everything_in as everything_in
from haversack.values import in_slot as in_slot
from haversack.values import inside as inside
from haversack.values import lot as lot
from haversack.values import made_by as made_by
from haversack.values import new_item as new_item
from haversack.values import of as of
from haversack.values import point as point
from haversack.values import reach as reach
from haversack.values import ref as ref
from haversack.values import slot as slot
from haversack.values import tagged as tagged
from haversack.values import unchanged as unchanged

Lots = LotLike | Iterable[LotLike]
Mode = Literal["private", "open", "members"]

_AUTHORITIES = {
    "owner": pb.AUTHORITY_UNSPECIFIED,
    "agreed": pb.AUTHORITY_AGREED,
    "server": pb.AUTHORITY_SERVER,
}


@checked
def add(
    definition: str,
    count: int = 1,
    *,
    to: Where = None,
    level: int = 1,
    attributes: Mapping[str, Value] | None = None,
    bound: bool = False,
    lifetime_seconds: float = 0,
    on_no_room: OnNoRoom = "refuse",
    drop: pb.DropTerms | None = None,
    contents: Iterable[pb.NewItem] = (),
    move_to: str = "",
) -> Operation:
    """Creates items: into matching stacks first, then free places."""
    item = new_item(
        definition,
        count,
        level=level,
        attributes=attributes,
        bound=bound,
        lifetime_seconds=lifetime_seconds,
        contents=contents,
        move_to=move_to,
    )
    return add_items([item], to=to, on_no_room=on_no_room, drop=drop)


@checked
def add_items(
    items: Iterable[pb.NewItem],
    *,
    to: Where = None,
    on_no_room: OnNoRoom = "refuse",
    drop: pb.DropTerms | None = None,
) -> Operation:
    """Creates several `new_item`s in one operation."""
    return Operation(add=pb.AddOperation(items=items, to=values.destination(to, on_no_room, drop=drop)))


@checked
def remove(
    what: LotLike, count: int | None = None, *, with_contents: bool = False, spill: bool = False
) -> Operation:
    """Destroys an item or `count` of it, or a lot such as `of("gold", 5)`.

    What is inside is destroyed `with_contents`, and with `spill` goes to overflow.
    """
    return Operation(
        remove=pb.RemoveOperation(lot=lot(what, count), with_contents=with_contents, spill=spill)
    )


@checked
def place(item: ItemLike, to: str | Position) -> Operation:
    """Moves a whole stack to a free position, or to a container's first free place."""
    operation = Operation()
    move = operation.place
    values.refer_to(item, move.item)
    move.to.CopyFrom(values.position(to))
    return operation


@checked
def swap(first: ItemLike, second: ItemLike) -> Operation:
    """Trades two items' positions. Both must fit."""
    return Operation(swap=pb.SwapOperation(first=ref(first), second=ref(second)))


@checked
def displace(held: ItemLike, occupant: ItemLike, to: Position) -> Operation:
    """Puts `held` down on `occupant`, which goes to where `held` was, or else to a free place there."""
    return Operation(displace=pb.DisplaceOperation(held=ref(held), occupant=ref(occupant), to=to))


@checked
def merge(source: ItemLike, target: ItemLike, *, at_most: int | None = None) -> Operation:
    """Moves as much of `source` into `target` as fits."""
    return Operation(merge=pb.MergeOperation(source=ref(source), target=ref(target), at_most=at_most))


@checked
def split(item: ItemLike, count: int, to: str | Position | None = None) -> Operation:
    """Takes `count` off a stack as a new one."""
    target = None if to is None else values.position(to)
    return Operation(split=pb.SplitOperation(item=ref(item), count=count, to=target))


@checked
def transfer(
    what: Lots, to: Where = None, *, on_no_room: OnNoRoom = "refuse", only_matching: bool = False
) -> Operation:
    """Moves lots between the owner's containers. `only_matching` makes it a quick-stack."""
    destination = values.destination(to, on_no_room, only_matching=only_matching)
    return Operation(transfer=pb.TransferOperation(lots=values.lots(what), to=destination))


@checked
def sort(container: str) -> Operation:
    """Merges stacks and repacks, large items first."""
    return Operation(sort=pb.SortOperation(container=container))


@checked
def update(
    item: ItemLike,
    *,
    set: Mapping[str, Value] | None = None,
    unset: str | Sequence[str] = (),
    level: int | None = None,
    bound: bool | None = None,
    lifetime_seconds: float | None = None,
    drop: pb.DropTerms | None = None,
    move_to: str = "",
) -> Operation:
    """Changes a whole stack in place, or reassigns a drop. With `move_to`, the lifetime ends in a move."""
    change = pb.UpdateOperation(
        item=ref(item),
        set=values.attribute_values(set),
        unset=values.names(unset),
        level=level,
        bound=bound,
        lifetime_seconds=lifetime_seconds,
        drop=drop,
        move_to=move_to,
    )
    return Operation(update=change)


@checked
def increment(
    item: ItemLike,
    attribute: str,
    by: int | float,
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Operation:
    """Adds to a numeric attribute, and refuses a result outside the bounds."""
    step = pb.Increment(
        attribute=attribute, by=values.attribute_value(by), at_least=at_least, at_most=at_most
    )
    return Operation(update=pb.UpdateOperation(item=ref(item), increments=[step]))


@checked
def equip(
    item: ItemLike,
    slot: str = "",
    *,
    container: str = "",
    evict_to: Where = None,
    on_no_room: OnNoRoom = "refuse",
) -> Operation:
    """Wears an item, evicting whatever is in its way. With `container=inside(…)` it attaches a part."""
    destination = values.destination(evict_to, on_no_room)
    return Operation(
        equip=pb.EquipOperation(item=ref(item), container=container, slot=slot, evict_to=destination)
    )


@checked
def unequip(item: ItemLike | None = None, to: Where = None, *, on_no_room: OnNoRoom = "refuse") -> Operation:
    """Takes a worn item or a part off. Without an item, puts away what is active in the hotbar."""
    worn = None if item is None else ref(item)
    return Operation(unequip=pb.UnequipOperation(item=worn, to=values.destination(to, on_no_room)))


@checked
def select(index: int | None, *, hotbar: str = "") -> Operation:
    """Activates a hotbar slot, or none."""
    return Operation(select=pb.SelectOperation(container=hotbar, index=index))


@checked
def cycle(*, backwards: bool = False, hotbar: str = "") -> Operation:
    """Activates the next hotbar slot with something to hold."""
    return Operation(cycle=pb.CycleOperation(container=hotbar, backwards=backwards))


@checked
def exchange(
    *,
    give: Lots = (),
    take: Lots = (),
    give_to: Where = None,
    take_to: Where = None,
    on_no_room: OnNoRoom = "refuse",
    their_no_room: Literal["refuse", "overflow"] = "refuse",
    only_matching: bool = False,
    drop: pb.DropTerms | None = None,
    authority: Literal["owner", "agreed", "server"] = "owner",
    reach: pb.Reach | None = None,
) -> Operation:
    """Gives to and takes from the transaction's counterparty.

    `on_no_room` and `only_matching` concern what is taken, `their_no_room` what is given.
    """
    trade = pb.ExchangeOperation(
        give=values.lots(give),
        take=values.lots(take),
        give_to=values.destination(give_to, their_no_room, drop=drop),
        take_to=values.destination(take_to, on_no_room, only_matching=only_matching, drop=drop),
        authority=_AUTHORITIES[authority],
        reach=reach,
    )
    return Operation(exchange=trade)


@checked
def buy(
    what: LotLike,
    count: int | None = None,
    *,
    expected_price: int | None = None,
    pay_from: str | Sequence[str] = (),
    to: Where = None,
    on_no_room: OnNoRoom = "refuse",
) -> Operation:
    """Buys an item of the vendor's stock, or a definition such as `of("health_potion", 3)`."""
    purchase = pb.BuyOperation(
        lot=lot(what, count),
        expected_price=expected_price,
        pay_from=values.names(pay_from),
        to=values.destination(to, on_no_room),
    )
    return Operation(buy=purchase)


@checked
def sell(
    what: LotLike,
    count: int | None = None,
    *,
    expected_price: int | None = None,
    to: Where = None,
    on_no_room: OnNoRoom = "refuse",
) -> Operation:
    """Sells to the vendor. `to` is where the proceeds go."""
    destination = values.destination(to, on_no_room)
    return Operation(
        sell=pb.SellOperation(lot=lot(what, count), expected_price=expected_price, to=destination)
    )


@checked
def event(
    tag: str,
    item: ItemLike | None = None,
    *,
    hotbar: str = "",
    drop_to: Where = None,
    drop: pb.DropTerms | None = None,
    reach: pb.Reach | None = None,
) -> Operation:
    """Acts on one of the five `Event.Inventory.*` tags."""
    payload = pb.EventOperation(
        tag=tag,
        hotbar=hotbar,
        item=None if item is None else ref(item),
        drop_to=values.destination(drop_to, drop=drop),
        reach=reach,
    )
    return Operation(event=payload)


@checked
def craft(
    recipe: str,
    times: int = 1,
    *,
    within: str | Sequence[str] = (),
    to: Where = None,
    on_no_room: OnNoRoom = "refuse",
    inputs: Iterable[ItemLike] = (),
) -> Operation:
    """Follows a recipe. It uses the stacks in `inputs` first, and then those in the containers `within`."""
    making = pb.CraftOperation(
        recipe=recipe,
        times=times,
        containers=values.names(within),
        to=values.destination(to, on_no_room),
        inputs=map(ref, [inputs] if isinstance(inputs, str) else inputs),
    )
    return Operation(craft=making)


@checked
def mark_seen(*what: LotLike) -> Operation:
    """Clears the unseen badge of some items, or of all."""
    return Operation(mark_seen=pb.MarkSeenOperation(lots=values.lots(what)))


@checked
def expect(what: LotLike, count: int | None = None) -> Operation:
    """Refuses the transaction unless the owner holds this."""
    return Operation(expect=pb.ExpectOperation(holds=lot(what, count)))


@checked
def expect_no(what: LotLike, count: int | None = None) -> Operation:
    """Refuses the transaction if the owner holds this."""
    return Operation(expect=pb.ExpectOperation(lacks=lot(what, count)))


@checked
def expect_headroom(stacks: int, attribute_bytes: int = 0) -> Operation:
    """Refuses the transaction unless this much could be added within the owner's limits."""
    return Operation(
        expect=pb.ExpectOperation(headroom=pb.Headroom(stacks=stacks, attribute_bytes=attribute_bytes))
    )


@checked
def add_container(container: str, spec: ContainerSpec) -> Operation:
    """Gives one owner another container, such as a stash tab."""
    return Operation(configure=pb.ConfigureOperation(add_container=pb.NewContainer(id=container, spec=spec)))


@checked
def remove_container(container: str) -> Operation:
    """Removes an empty container that `add_container` made."""
    return Operation(configure=pb.ConfigureOperation(remove_container=container))


@checked
def resize(
    container: str,
    *,
    width: int | None = None,
    height: int | None = None,
    capacity: int | None = None,
    max_weight: float | None = None,
    on_no_room: Literal["refuse", "overflow"] = "refuse",
) -> Operation:
    """Changes one owner's container, which from then on ignores the template."""
    change = pb.Resize(
        container=container,
        width=width,
        height=height,
        capacity=capacity,
        max_weight=max_weight,
        on_no_room=values.no_room_policy(on_no_room),
    )
    return Operation(configure=pb.ConfigureOperation(resize=change))


@checked
def access(
    mode: Mode | None = None, *, add: str | Sequence[str] = (), remove: str | Sequence[str] = ()
) -> pb.AccessChange:
    """A change for `set_access`: a new mode, members to list, members to strike off."""
    return pb.AccessChange(
        mode=AccessMode.Value(f"ACCESS_MODE_{(mode or 'unspecified').upper()}"),
        add_members=values.names(add),
        remove_members=values.names(remove),
    )


@checked
def set_access(
    container: str, *, deposit: pb.AccessChange | None = None, withdraw: pb.AccessChange | None = None
) -> Operation:
    """Changes which other owners may use a container."""
    change = pb.SetAccess(container=container, deposit=deposit, withdraw=withdraw)
    return Operation(configure=pb.ConfigureOperation(access=change))


@checked
def set_lifetime(seconds: float) -> Operation:
    """Makes the owner last this long from now. 0 means for ever."""
    return Operation(configure=pb.ConfigureOperation(lifetime_seconds=seconds))


@checked
def freeze(reason: str) -> Operation:
    """Lets nothing enter or leave the owner, but in a transaction with `server_act`."""
    return Operation(configure=pb.ConfigureOperation(freeze=reason))


def unfreeze() -> Operation:
    return Operation(configure=pb.ConfigureOperation(unfreeze=True))


def claim() -> Operation:
    """Takes the owner over. Pass the result's `claim` with later transactions."""
    return Operation(claim=pb.ClaimOperation())
