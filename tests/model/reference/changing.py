"""Operations that create, destroy, alter or check things in one owner."""

import math
from functools import partial

from haversack import limits, ops
from haversack.v1 import operations_pb2 as pb
from tests.model.reference import crafting, placing
from tests.model.reference.content import thousandths
from tests.model.reference.landing import Landing, Portion, check_contents
from tests.model.reference.limits import waiting
from tests.model.reference.messages import MODES, attributes_of, optional, spec_of, typed_value
from tests.model.reference.refusal import Refusal, in_any_order, refuse_for, require
from tests.model.reference.selecting import matches, named_containers, select
from tests.model.reference.state import Access, Container
from tests.model.reference.timing import Terms, after


def add(run, op):
    for entry in op.items:
        require(entry.definition in run.content.definitions, "CONTENT_NOT_FOUND")
        landing, *_ = in_any_order(
            partial(Landing, run.owner, op.to, run.result.landed, at=optional(entry, "at")),
            partial(named_containers, run.owner, filter(None, [entry.move_to])),
            partial(check_contents, run.content, run.owner, entry, op.to),
        )
        if left := landing.create(run.content, entry):
            run.result.left_over.append(Portion("", entry.definition, left, ""))


def use_up(run, portions):
    for item, count in portions:
        run.result.destroyed += [Portion.of(item, count), *map(Portion.of, item.contents())]
        item.take(count)


def _spill(run, items):
    for item in items:
        item.lift()
        placing.put(item, run.owner.containers["overflow"], None)


def destroy(run, lot, *, with_contents=False, spill=False):
    def barred(item):
        is_filled = item.contents() and not (with_contents or spill)
        return {"NOT_EMPTY"} if is_filled else waiting(item) if lot.definition or lot.tag else set()

    for item, count in select(run.owner, lot, run.results, barred=barred):
        if spill:
            _spill(run, [inner for container in item.insides for inner in container.items()])
        use_up(run, [(item, count)])


def remove(run, op):
    destroy(run, op.lot, with_contents=op.with_contents, spill=op.spill)


def new_item_in_pack(entry, times=1):
    traits = {name: entry[name] for name in ("level", "attributes", "bound") if name in entry}
    contents = map(new_item_in_pack, entry.get("contents", ()))
    return ops.new_item(entry["item"], entry.get("count", 1) * times, contents=contents, **traits)


def _bind(run, new):
    new.bound |= bool(run.content.definitions[new.definition].binds)
    for inner in new.contents:
        _bind(run, inner)


def craft(run, op):
    require(op.recipe in run.content.recipes, "CONTENT_NOT_FOUND")
    recipe, times = run.content.recipes[op.recipe], op.times or 1
    used = crafting.choose(
        run, recipe["inputs"], times, op.containers, inputs=op.inputs, tools=recipe.get("tools", ())
    )
    use_up(run, used)
    for part in recipe["outputs"]:
        new = new_item_in_pack(part, times)
        if any(item.bound for item, _ in used):
            _bind(run, new)
        run.landing(op.to).create(run.content, new)


def update(run, op):
    item = run.item(op.item)
    attributes = {name: value for name, value in item.attributes.items() if name not in op.unset}
    attributes |= attributes_of(op.set)
    in_any_order(
        lambda: [_increment(attributes, step) for step in op.increments],
        lambda: require(not op.HasField("drop") or item.home.kind == "ground", "WRONG_CONTAINER_KIND"),
        lambda: op.move_to and op.lifetime_seconds and run.owner.container(op.move_to),
    )
    item.attributes = attributes
    item.level = op.level or item.level
    if op.HasField("bound"):
        item.bound = op.bound
    if op.move_to:
        item.move = (after(op.lifetime_seconds), op.move_to) if op.lifetime_seconds else ()
    elif op.HasField("lifetime_seconds"):
        item.expires = after(op.lifetime_seconds)
    if op.HasField("drop"):
        item.terms = Terms.of(op.drop).or_despawning(item.terms.despawns)
    run.result.landed.append(Portion.of(item))
    _spill(run, [part for each in item.insides for part in each.items() if each.is_closed(part.spot)])


def _increment(attributes, step):
    kind, amount = typed_value(step.by)
    held_kind, value = attributes.get(step.attribute, (kind, 0))
    is_exact = held_kind is not int or abs(value) <= 2**53
    require(is_exact, "ATTRIBUTE_OUT_OF_RANGE", "LIMIT_EXCEEDED")
    require(held_kind is kind, "ATTRIBUTE_OUT_OF_RANGE")
    total = value + amount
    lowest = step.at_least if step.HasField("at_least") else -math.inf
    highest = step.at_most if step.HasField("at_most") else math.inf
    require(lowest <= total <= highest, "ATTRIBUTE_OUT_OF_RANGE")
    attributes[step.attribute] = kind, total


def mark_seen(run, op):
    matched = [item for lot in op.lots for item in matches(run.owner, lot, run.results, sees_all=True)]
    for item in matched if op.lots else run.owner.items():
        item.unseen = False


def expect(run, op):
    condition = op.WhichOneof("condition")
    if condition == "headroom":
        in_any_order(
            lambda: require(
                run.stacks_at_start + op.headroom.stacks <= limits.ITEMS_IN_OWNER, "LIMIT_EXCEEDED"
            ),
            lambda: _check_destination(run.owner, op.headroom.to),
        )
        return
    lot = getattr(op, condition)
    try:
        holds = sum(item.count for item in matches(run.owner, lot, run.results, sees_all=True)) >= (
            lot.count or 1
        )
    except Refusal as refusal:
        if "ITEM_NOT_FOUND" not in refusal.reasons:
            raise
        holds = False
    require(holds == (condition == "holds"), "EXPECTATION_FAILED")


def _check_destination(owner, to):
    """Room is not checked, so neither are a grid's edges."""
    named_containers(owner, to.containers)
    if to.HasField("at"):
        spots = {"grid": "cell", "equipment": "slot", "hotbar": "index", "ground": "point"}
        kind = owner.container(to.at.container).kind
        require(to.at.WhichOneof("spot") in (None, spots.get(kind)), "INVALID_POSITION")


def claim(run, op):
    run.owner.claim = run.result.claim = run.next_claim(run.owner.claim)


def configure(run, op):
    changes = {
        "add_container": _add_container,
        "remove_container": _remove_container,
        "resize": _resize,
        "access": _set_access,
        "lifetime_seconds": _set_lifetime,
        "freeze": lambda run, reason: setattr(run.owner, "frozen", reason),
        "unfreeze": lambda run, _: setattr(run.owner, "frozen", ""),
    }
    change = op.WhichOneof("change")
    changes[change](run, getattr(op, change))


def _set_lifetime(run, seconds):
    run.owner.expires = after(seconds)


def _add_container(run, new):
    owner = run.owner
    require(new.id not in owner.containers, "CONTAINER_EXISTS")
    owner.containers[new.id] = Container(new.id, spec_of(new.spec), configured=True, owner=owner)
    owner.containers["overflow"] = owner.containers.pop("overflow")
    owner.added_containers |= {new.id}


def _remove_container(run, name):
    owner = run.owner
    reasons = {"NOT_EMPTY"} if owner.container(name).held else set()
    refuse_for(reasons | (set() if name in owner.added_containers else {"WRONG_CONTAINER_KIND"}))
    del owner.containers[name]


def _configurable(run, name):
    container = run.owner.container(name)
    require(name != "overflow", "WRONG_CONTAINER_KIND")
    container.configured = True
    return container


def _resize(run, change):
    container = _configurable(run, change.container)
    sizes = {name: getattr(change, name) for name in ("width", "height", "capacity") if change.HasField(name)}
    sizes_of_kind = {"grid": {"width", "height"}, "list": {"capacity"}, "hotbar": {"capacity"}}
    require(sizes.keys() <= sizes_of_kind.get(container.kind, set()), "WRONG_CONTAINER_KIND")
    if change.HasField("max_weight"):
        sizes["max_weight"] = thousandths(change.max_weight)
    items, homeless = container.items(), []
    container.spec, container.held = container.spec._replace(**sizes), []
    for item in items:
        (homeless if placing.spot_objections(item, container, item.spot) else container.held).append(item)
    for item in homeless:
        spot, reasons = placing.first_free(item, container)
        if reasons:
            require(change.on_no_room == pb.NO_ROOM_POLICY_OVERFLOW, "NO_ROOM")
        placing.put(item, run.owner.containers["overflow"] if reasons else container, spot)
        run.result.landed.append(Portion.of(item))


def _set_access(run, change):
    container = _configurable(run, change.container)
    require(not container.bag, "WRONG_CONTAINER_KIND")
    for direction in ("deposit", "withdraw"):
        if edit := optional(change, direction):
            rule = getattr(container.spec, direction)
            members = rule.members.union(edit.add_members).difference(edit.remove_members)
            rule = Access(MODES[edit.mode] if edit.mode else rule.mode, members)
            container.spec = container.spec._replace(**{direction: rule})
