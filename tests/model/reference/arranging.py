"""Operations that move items about within one owner."""

import math

from tests.model.reference import limits, placing
from tests.model.reference.landing import Portion, move
from tests.model.reference.messages import optional, spot_of
from tests.model.reference.refusal import in_any_order, refuse_for, require
from tests.model.reference.selecting import candidates, share_out
from tests.model.reference.state import Cell


def _two_items(run, first_ref, second_ref):
    first, second = in_any_order(lambda: run.item(first_ref), lambda: run.item(second_ref))
    require(first is not second, "SAME_ITEM")
    return first, second


def _anchor_of(item, *, turned_like):
    return item.spot._replace(rotation=turned_like.rotation) if isinstance(item.spot, Cell) else item.spot


def place(run, op):
    item, container = in_any_order(lambda: run.item(op.item), lambda: run.owner.container(op.to.container))
    item.lift()
    placing.put_or_refuse(item, container, spot_of(op.to))
    run.result.landed.append(Portion.of(item))


def swap(run, op):
    first, second = _two_items(run, op.first, op.second)
    moves = [
        (first, second.home, _anchor_of(second, turned_like=first)),
        (second, first.home, _anchor_of(first, turned_like=second)),
    ]
    first.lift()
    second.lift()
    reasons = set().union(*(placing.objections(*each)[1] for each in moves))
    if not placing.objections(*moves[0])[1]:
        placing.put(*moves[0])
        reasons |= placing.objections(*moves[1])[1]
    refuse_for(reasons)
    placing.put(*moves[1])
    run.result.landed += [Portion.of(first), Portion.of(second)]


def _would_cover(held, container, spot, occupant):
    if isinstance(spot, Cell) and container.kind == "grid":
        return occupant in placing.in_the_way(held, container, spot)
    return occupant.home is container and occupant.spot == spot


def displace(run, op):
    (held, occupant), container = in_any_order(
        lambda: _two_items(run, op.held, op.occupant), lambda: run.owner.container(op.to.container)
    )
    spot, origin, anchor = spot_of(op.to), held.home, _anchor_of(held, turned_like=occupant)
    held.lift()
    covers = _would_cover(held, container, spot, occupant)
    occupant.lift()
    reasons = placing.objections(held, container, spot)[1]
    if container.kind in ("list", "ground"):
        reasons |= {"WRONG_CONTAINER_KIND", "NOT_COVERING"}
    if not covers:
        reasons.add("NOT_COVERING")
    if reasons:
        refuse_for(reasons | placing.objections(occupant, origin, None)[1])
    placing.put(held, container, spot)
    anchor_is_free = not placing.objections(occupant, origin, anchor)[1]
    placing.put_or_refuse(occupant, origin, anchor if anchor_is_free else None)
    run.result.landed += [Portion.of(held), Portion.of(occupant)]


def merge(run, op):
    source, target = _two_items(run, op.source, op.target)
    in_slot = target.home.spec.slot_counts.get(target.spot, math.inf) - target.count
    count = max(min(source.count, target.room, in_slot, optional(op, "at_most") or source.count), 0)
    reasons = set()
    if not target.takes(source) or target.definition.max_stack == 1:
        reasons.add("NOT_STACKABLE")
    reservations = {each.terms.reservation(run.owner.now_ms) for each in (source, target)}
    if source.home.kind == target.home.kind == "ground" and len(reservations) > 1:
        reasons.add("NOT_STACKABLE")
    pour_or_refuse(run, source, target, count, reasons)


def pour_or_refuse(run, source, target, count, reasons):
    piece = source.take(count)
    if source.home is not target.home:
        reasons |= placing.entry_objections(piece, target.home)
    require(count, "STACK_FULL", *reasons)
    refuse_for(reasons | limits.passed(piece, target.home, target.spot, count))
    placing.pour(piece, target, count)
    run.result.landed.append(Portion.of(target, count))
    if piece is not source:
        run.result.left_over.append(Portion.of(source))


def split(run, op):
    to = optional(op, "to")
    item, container = in_any_order(
        lambda: run.item(op.item), lambda: to and run.owner.container(to.container)
    )
    require(op.count < item.count, "NOT_ENOUGH")
    container, spot = container or item.home, spot_of(op.to)
    piece = item.take(op.count)
    if to is None and container.kind == "ground":
        spot = item.spot
    spot, reasons = placing.objections(piece, container, spot)
    refuse_for(reasons)
    placing.put(piece, container, spot)
    if container is item.home:
        piece.terms = item.terms
    run.result.landed.append(Portion.of(piece))


def transfer(run, op):
    landing = run.landing(op.to)
    for lot in op.lots:
        elsewhere = [
            item for item in candidates(run.owner, lot, run.results) if item.home not in landing.containers
        ]
        for item, count in share_out(lot, elsewhere):
            if left := move(item, count, landing):
                run.result.left_over.append(Portion.of(item, left))


def sort(run, op):
    container = run.owner.container(op.container)
    require(container.kind in ("grid", "list"), "WRONG_CONTAINER_KIND")
    kept = []
    for item in container.items():
        if item.room:
            for earlier in kept:
                if earlier.takes(item) and (count := min(item.count, earlier.room)):
                    placing.pour(item, earlier, count)
        if item.count:
            kept.append(item)
        else:
            item.lift()
    if container.kind == "grid":
        _repack(container, kept)


def _repack(grid, items):
    def packing_order(item):
        definition = item.definition
        return -len(definition.cells), -definition.height, definition.id, -item.level, -item.count

    for item in items:
        item.lift()
    for item in sorted(items, key=packing_order):
        rotations = (0, 1, 2, 3) if grid.spec.auto_rotate else (0, item.rotation)
        spot, reasons = placing.first_free(item, grid, rotations)
        refuse_for(reasons)
        placing.put(item, grid, spot)
