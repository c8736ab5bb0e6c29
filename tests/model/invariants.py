"""What holds of any snapshot, and of any delta, whatever was asked for."""

from collections import Counter

from haversack.v1 import state_pb2 as pb
from haversack.v1.history_pb2 import HistoryKind
from tests.model.reference import placing


def totals(owners):
    counts = Counter()
    for owner in owners:
        for item in owner.items():
            counts[item.definition.id] += item.count
    return counts


def check_no_id_is_in_two_places(snapshots):
    ids = Counter(item.id for snapshot in snapshots for item in snapshot.items)
    assert not [item_id for item_id, places in ids.items() if places > 1], "an id is in two places"


def check_history_explains(snapshot, entries):
    """Stack by stack, the history adds up to what is held."""
    counts = Counter()
    for entry in entries:
        kind = HistoryKind.Name(entry.kind).removeprefix("HISTORY_KIND_")
        if kind in ("CHANGED", "RESIZED", "FROZEN", "UNFROZEN"):
            assert entry.amount == 0
            continue
        gain = entry.item.count if kind in ("CREATED", "RECEIVED", "SPLIT", "RENAMED") else -entry.item.count
        assert entry.amount == (0 if kind in ("SPLIT", "MERGED") else gain)
        counts[entry.item.id] += gain
        if kind in ("SPLIT", "MERGED"):
            counts[entry.related_item_id] -= gain
    assert {item_id: count for item_id, count in counts.items() if count} == {
        item.id: item.count for item in snapshot.items
    }


def check_history_of_changes(snapshot, entries):
    """An item's level, attributes and binding are those of its last entry, so no change goes untold."""
    last = {entry.item.id: entry.item for entry in reversed(entries)}
    for item in snapshot.items:
        assert (last[item.id].level, last[item.id].attributes, last[item.id].bound) == (
            item.level,
            item.attributes,
            item.bound,
        ), item


def check_history_of_expiry(ended, entries):
    """Each stack that time has ended has one entry, and no other has."""
    expiries = [entry for entry in entries if entry.kind == HistoryKind.HISTORY_KIND_EXPIRED]
    told = sorted((entry.item.id, entry.item.definition, entry.item.count) for entry in expiries)
    assert told == sorted((item.id, item.definition.id, item.count) for item in ended)
    assert all((entry.operation, entry.request_id) == ("expiry", "") for entry in expiries)


def check_is_sound(snapshot, owner):
    """`owner` is the snapshot, read as a tree."""
    containers = {each.id: each for each in owner.all_containers()}
    items = {item.id: item for each in containers.values() for item in each.held}
    assert sorted(containers) == [each.id for each in snapshot.containers], "a container is orphaned"
    assert len(items) == len(snapshot.items), "an item lies where nobody can reach it"
    assert len({item.arrival for item in snapshot.items}) == len(items), "two items share an arrival"
    assert set(snapshot.definitions) == {item.definition.id for item in items.values()}
    for sent in snapshot.containers:
        container = containers[sent.id]
        taken_by = _check_nothing_overlaps(container)
        assert sent.bag == (container.bag.id if container.bag else "")
        if container.kind == "equipment":
            assert dict(sent.blocked) == {
                slot: item.id for slot, item in taken_by.items() if slot != item.spot
            }
        if container.active is not None:
            in_hand = container.in_slot(container.active)
            assert in_hand and in_hand.definition.equippable, "the active slot has nothing to hold"
    for sent in snapshot.items:
        item = items[sent.id]
        assert item.count >= 1
        assert sent.state == _state_of(item), f"{item.id} has the wrong state"
        assert len(item.insides) == len(item.definition.containers), f"{item.id} is a bag in name only"


def _check_nothing_overlaps(container):
    taken_by = {}
    for item in container.held:
        assert placing.spot_exists(item, container, item.spot), f"{item.id} sticks out of {container.id}"
        for place in placing.covered(item, container, item.spot):
            assert taken_by.setdefault(place, item) is item, f"two items cover {place} of {container.id}"
    if container.spec.capacity:
        assert len(container.held) <= container.spec.capacity, f"{container.id} is over its capacity"
    return taken_by


def _state_of(item):
    if item.home.kind == "ground":
        return pb.ITEM_STATE_DROPPED
    if item.home.is_worn or (item.home.kind == "hotbar" and item.home.active == item.spot):
        return pb.ITEM_STATE_EQUIPPED
    return pb.ITEM_STATE_STOWED


def snapshot_after(old, delta):
    assert (delta.owner, delta.parent_commit_id, delta.revision) == (
        old.owner,
        old.commit_id,
        old.revision + 1,
    )
    items = {item.id: item for item in old.items}
    containers = {each.id: each for each in old.containers}
    assert not any(item.id in items for item in delta.added), "an added item was there already"
    assert all(item.id in items for item in delta.changed), "a changed item was not there"
    for item_id in delta.removed:
        del items[item_id]
    for name in delta.removed_containers:
        del containers[name]
    items |= {item.id: item for item in (*delta.added, *delta.changed)}
    containers |= {each.id: each for each in delta.containers}
    rules = {**old.definitions, **delta.definitions}
    return pb.Snapshot(
        owner=old.owner,
        revision=delta.revision,
        commit_id=delta.commit_id,
        info=delta.info if delta.HasField("info") else old.info,
        containers=[containers[name] for name in sorted(containers)],
        items=sorted(items.values(), key=lambda item: item.arrival),
        definitions={item.definition: rules[item.definition] for item in items.values()},
    )


def check_item_revisions(old, new):
    """An item's revision is the owner's when it, its container or its contents changed, and else it stays."""

    def details(item):
        inside = [
            (inner.spec, inner.configured, [(each.id, details(each)) for each in inner.items()])
            for inner in item.insides
        ]
        traits = item.count, item.level, item.attributes, item.bound, item.unseen, item.expires, item.terms
        return traits, item.move, item.home.id, item.spot, item.arrival, _state_of(item), inside

    before = {item.id: item for item in old.items()}
    for item in new.items():
        was = before.get(item.id)
        expected = was.revision if was and details(was) == details(item) else new.revision
        assert item.revision == expected, f"{item.id} is at revision {item.revision}, not {expected}"
