"""One cast of owners on the real service, checked against the model at every step."""

import itertools
from collections import Counter, defaultdict

import pytest
from google.protobuf import text_format

from haversack import Mirror, errors, ops
from haversack.v1 import state_pb2
from haversack.v1.inventory_pb2 import Transaction
from haversack.values import drop_terms, made_by, point
from tests.model import comparing, invariants
from tests.model.catalog import CAST
from tests.model.lifetimes import BRIEF, BRIEF_MS, PERIOD_MS, WEEK, Span
from tests.model.reference import timing, trading
from tests.model.reference import transaction as model
from tests.model.reference.content import Content
from tests.model.reference.messages import optional, owner_of
from tests.model.reference.refusal import Refusal
from tests.model.reference.state import serial

_numbers = itertools.count(1)


def _altered(transaction, **fields):
    copy = Transaction()
    copy.CopyFrom(transaction)
    copy.MergeFrom(Transaction(**fields))
    return copy


def _with_definitions(transaction, replacements):
    for old, new in replacements.items():
        text = text_format.MessageToString(transaction).replace(
            f'definition: "{old}"', f'definition: "{new}"'
        )
        transaction = text_format.Parse(text, Transaction())
    return transaction


def _gist(refusal):
    return refusal.reason, refusal.operation, refusal.revision


def _deltas(outcome):
    return optional(outcome, "delta"), optional(outcome, "counterparty_delta")


def _check_same_answer(rehearsal, answer, known_ids, span):
    complaint = "the dry run answered differently"
    assert type(rehearsal) is type(answer), complaint
    if isinstance(answer, errors.Refused):
        assert _gist(rehearsal) == _gist(answer), complaint
    else:
        real, rehearsed = (comparing.without_new_ids(each, known_ids, span) for each in (answer, rehearsal))
        comparing.check_same_message(real, rehearsed, complaint)


class Game:
    """`owners` is the state that the model and the service last agreed on, under the service's ids."""

    def __init__(self, inventory, clock, pack, tally):
        self.inventory, self.clock, self.tally = inventory, clock, tally
        self._read_the_clock()
        inventory.publish_catalog(pack)
        self.content = Content(pack)
        self.owners, self.snapshots, self.history = {}, {}, []
        self.ids_ever_seen, self.expired = set(), defaultdict(list)
        number = next(_numbers)
        for name, template in CAST.items():
            snapshot = inventory.create(f"{name}-{number}", template)
            modelled = model.create(self.content, snapshot.owner, template)
            comparing.check_same_state(modelled, self._adopt(snapshot, modelled), ())
        self.mirror = Mirror(inventory, self.owners).start()

    def set_the_scene(self):
        """Chance alone would seldom reserve a full bag on the ground, or nest bags to the limit."""
        ada, bo, zone, *_ = self.owners

        def add(owner, definition, count=1, **where):
            transaction = Transaction(owner=owner, operations=[ops.add(definition, count, **where)])
            self.play(transaction, rehearse=False)
            return self.history[-1][1].delta.added[0].contents

        for_bo = drop_terms(reserved_for=bo)
        lapsing, lasting = (drop_terms(reserved_for=bo, reserved_seconds=each) for each in (BRIEF, WEEK))
        dropped_bag = add(zone, "pouch", to=point("ground", 3, 4), drop=for_bo)
        add(zone, "gem", 2, to=dropped_bag)
        add(zone, "ore", 8, to=point("ground", 3, 4, 2), drop=lapsing)
        add(zone, "ring", to=point("ground", 0, 0), drop=lasting)
        add(zone, "dart", 2, to=point("ground", 1, 1), on_no_room="overflow")
        innermost = "locker"
        for bag in ("sack", *6 * ["pouch"]):
            innermost = add(ada, bag, to=innermost)
        add(ada, "ore", to=innermost)
        # Only stacks that were made together expire together, and so can merge.
        berries = [ops.add("berry", 3), ops.split(made_by(0), 1)]
        for player in (ada, bo):
            self.play(Transaction(owner=player, operations=berries), rehearse=False)

    def check_records(self):
        for owner_id, snapshot in self.snapshots.items():
            assert not self.inventory.audit_owner(owner_id).damage
            entries = list(self.inventory.history(owner_id))
            invariants.check_history_explains(snapshot, entries)
            invariants.check_history_of_changes(snapshot, entries)
            invariants.check_history_of_expiry(self.expired[owner_id], entries)

    def end_with_time(self, random):
        """Chance alone seldom tests a timed reservation or ends a dropped bag, and must not end an owner."""
        ada, bo, zone, *_ = self.owners

        def play(owner, operation, **fields):
            self.play(Transaction(owner=owner, operations=[operation], **fields), rehearse=False)

        for owner in self.owners:
            play(owner, ops.unfreeze())
        self._move_something_when_due(random, self.owners[ada])
        drops = [item for item in self.owners[zone].items() if item.home.kind == "ground"]
        if loose := [item for item in drops if not item.contents()]:
            wanted, seconds = random.choice(loose).id, random.choice((BRIEF, BRIEF, WEEK))
            play(zone, ops.update(wanted, drop=drop_terms(reserved_for=bo, reserved_seconds=seconds)))
            play(ada, ops.exchange(take=[wanted]), counterparty=zone)
        if bag := next((item for item in drops if item.contents()), None):
            endings = {"drop": drop_terms(lifetime_seconds=BRIEF)}, {"lifetime_seconds": BRIEF}
            play(zone, ops.update(bag.id, **random.choice(endings)))
        play(random.choice(list(self.owners)), ops.set_lifetime(BRIEF))

    def _move_something_when_due(self, random, owner):
        if not (items := owner.items()):
            return
        item_id, target = random.choice(items).id, random.choice(list(owner.containers)[:-1])
        self.inventory.apply(owner.id, ops.update(item_id, lifetime_seconds=BRIEF, move_to=target))
        self._read_the_clock()
        self.clock.wait_for_clock(self.all_expired_ms)
        modelled = model.after_a_move(owner, item_id, target)
        served = self._adopt(self.inventory.get(owner.id), owner)
        comparing.check_same_state(modelled, served, self.ids_ever_seen)
        self.tally.features["moved when due"] += 1

    def close(self):
        self.mirror.close()
        for owner_id in self.owners:
            self.inventory.apply(owner_id, ops.unfreeze())
            self.inventory.delete(owner_id)

    def _read_the_clock(self):
        """`all_expired_ms` is when every brief lifetime so far is over."""
        self.all_expired_ms = self.clock.now_ms() + BRIEF_MS

    def _read(self, snapshot):
        owner = owner_of(snapshot, self.content)
        owner.now_ms = self.all_expired_ms
        return owner

    def _adopt(self, snapshot, earlier):
        owner = self._read(snapshot)
        invariants.check_is_sound(snapshot, owner)
        # A snapshot does not show these.
        owner.once_keys, owner.added_containers = earlier.once_keys, earlier.added_containers
        owner.received, owner.bought = earlier.received, earlier.bought
        self.owners[owner.id], self.snapshots[owner.id] = owner, snapshot
        self.ids_ever_seen.update(item.id for item in snapshot.items)
        return owner

    def _send(self, transaction):
        """Names each renamed item by its earlier id, as a game server that has not been updated does."""
        earlier_ids = {new: old for old, new in self.content.new_ids.items()}
        try:
            return self.inventory.submit(_with_definitions(transaction, earlier_ids))
        except errors.Refused as refusal:
            return refusal

    def _parties(self, transaction):
        return [name for name in (transaction.owner, transaction.counterparty) if name]

    def play(self, transaction, *, rehearse):
        transaction = _with_definitions(transaction, self.content.new_ids)
        transaction.request_id = f"request-{next(_numbers)}"
        before = [self.owners[name] for name in self._parties(transaction)]
        try:
            self._play(transaction, before, rehearse)
        except Exception as failure:
            for owner in before:
                lines = comparing.as_text(comparing.outline(owner, self.ids_ever_seen))
                failure.add_note("\n".join([f"Before, {owner.id} was:", *lines]))
            failure.add_note(text_format.MessageToString(transaction, as_one_line=True))
            raise

    def _play(self, transaction, before, rehearse):
        known_ids = {item.id for owner in before for item in owner.items()}
        self.clock.wait_for_clock(earliest_ms := self.all_expired_ms)
        rehearsal = self._rehearse(transaction) if rehearse else None
        answer = self._send(transaction)
        self._read_the_clock()
        span = Span(earliest_ms + 1, self.all_expired_ms - BRIEF_MS)
        if isinstance(answer, errors.Refused):
            assert answer.revision == before[0].revision
            self._check_unchanged(transaction)
        else:
            self._check_commit(transaction, answer, before, known_ids)
        if rehearse:
            _check_same_answer(rehearsal, answer, known_ids, span)
        # A content change can make a bag of a whole stack, and the manual does not say how that divides.
        if not any(item.insides and item.count > 1 for owner in before for item in owner.items()):
            self._check_against_the_model(transaction, answer, before, known_ids, span)
            self.tally.features["compared with the model"] += 1
        self.history.append((transaction, answer))
        self.tally.count(transaction, answer)
        if not isinstance(answer, errors.Refused):
            after = [self.owners[owner.id] for owner in before]
            self.tally.count_times(transaction, answer, before, after)
            for owner in filter(self._has_anything_due, after):
                self._wait_out(owner)

    def _has_anything_due(self, owner):
        return (
            timing.has_come(owner.expires, owner.now_ms) or timing.due(owner) or self._waits_for_period(owner)
        )

    def _waits_for_period(self, owner):
        if not self.content.has_periods:
            return False
        fresh = trading.begin_period(self.content, owner)
        return fresh.bought != owner.bought or invariants.totals([fresh]) != invariants.totals([owner])

    def _check_new_period(self, owner):
        self.clock.wait_for_clock((self.all_expired_ms // PERIOD_MS + 1) * PERIOD_MS)
        snapshot, modelled = self.inventory.get(owner.id), trading.begin_period(self.content, owner)
        comparing.check_same_state(
            modelled, self._adopt(snapshot, modelled), {item.id for item in owner.items()}
        )
        self._check_mirror(snapshot)
        self.tally.features["restocked" if owner.vendor else "limit began again"] += 1

    def _wait_out(self, owner):
        if self._waits_for_period(owner):
            self._check_new_period(owner)
            return
        self.clock.wait_for_clock(owner.now_ms)
        # By turns, a call finds what is due, or the service must notice it for the watcher's sake.
        is_left_alone = len(self.history) % 2 == 0
        self.tally.features["expiry with no call"] += is_left_alone
        if timing.has_come(owner.expires, owner.now_ms):
            self._check_end_of(owner, is_left_alone)
        else:
            self._check_expiry_in(owner, is_left_alone)

    def _check_end_of(self, owner, is_left_alone):
        def wait_for_the_mirror():
            self.mirror.wait_until(lambda: self.mirror.get(owner.id) is None)

        if is_left_alone:
            wait_for_the_mirror()
        with pytest.raises(errors.OwnerNotFound):
            self.inventory.get(owner.id)
        wait_for_the_mirror()
        entries = list(self.inventory.history(owner.id))
        invariants.check_history_explains(state_pb2.Snapshot(), entries)
        invariants.check_history_of_expiry(self.expired[owner.id] + owner.items(), entries)
        del self.owners[owner.id], self.snapshots[owner.id]
        self.tally.features["owner expired"] += 1

    def _check_expiry_in(self, owner, is_left_alone):
        reached, due = self.snapshots[owner.id], timing.due(owner)
        if is_left_alone:
            self.mirror.wait_for_revision(owner.id, owner.revision + 1)
        snapshot = self.inventory.get(owner.id)
        served, modelled = self._adopt(snapshot, owner), owner.copy()
        ended, spilled = timing.expire(modelled)
        # The manual does not say in what order spilled things arrive.
        arrivals = {item.id: item.arrival for item in served.items()}
        for item in sorted(spilled, key=lambda item: arrivals.get(item.id, 0)):
            item.arrival = next(serial)
        comparing.check_same_state(modelled, served, self.ids_ever_seen)
        # On a cluster the two halves of an exchange run at different times, so theirs may end apart.
        assert 1 <= served.revision - owner.revision <= len(set(due.values())), "wrong number of commits"
        for delta in self._deltas_between(reached, snapshot):
            assert (delta.cause, delta.request_id) == (state_pb2.CAUSE_EXPIRY, "")
            earlier, reached = reached, invariants.snapshot_after(reached, delta)
            invariants.check_item_revisions(self._read(earlier), self._read(reached))
        comparing.check_same_message(snapshot, reached, "the expiry's delta does not lead to the snapshot")
        self._check_mirror(snapshot)
        self.expired[owner.id] += ended
        self.tally.count_expiry(due)

    def _deltas_between(self, old, new):
        stream, deltas = self.inventory.watch([old.owner], resume_tokens={old.owner: old.commit_id}), []
        try:
            while len(deltas) < new.revision - old.revision:
                batch = stream.read()
                assert not any(event.HasField("snapshot") for event in batch), "the watch did not resume"
                deltas += [event.delta for event in batch if event.HasField("delta")]
        finally:
            stream.cancel()
        return deltas

    def _rehearse(self, transaction):
        answer = self._send(_altered(transaction, dry_run=True))
        self._check_unchanged(transaction)
        self.tally.features["dry run"] += 1
        return answer

    def _check_unchanged(self, transaction):
        for name in self._parties(transaction):
            comparing.check_same_message(
                self.snapshots[name], self.inventory.get(name), f"{name} has changed"
            )

    def _check_against_the_model(self, transaction, answer, before, known_ids, span):
        is_refused = isinstance(answer, errors.Refused)
        claims = [] if is_refused else [result.claim for result in answer.results if result.claim]
        try:
            run = model.apply(self.content, transaction, *before, claims=claims)
        except Refusal as refusal:
            verdict = f"the model refuses operation {refusal.operation} for {sorted(refusal.reasons)}"
            assert is_refused, f"{verdict}; the service accepts"
            agrees = answer.operation == refusal.operation and answer.reason in refusal.reasons
            assert agrees, f"{verdict}; {_gist(answer)}: {answer}"
            return
        assert not is_refused, f"the model accepts; {_gist(answer)}: {answer}"
        # Spelling out a default access rule changes the snapshot, and nothing in the model.
        sets_access = any(each.configure.HasField("access") for each in transaction.operations)
        cause = state_pb2.CAUSE_SERVER_ACT if run.is_server_act else state_pb2.CAUSE_TRANSACTION
        for old, modelled, delta in zip(before, (run.owner, run.other), _deltas(answer), strict=False):
            comparing.check_same_state(modelled, self.owners[old.id], known_ids, span)
            self.owners[old.id].bought = modelled.bought
            was, now = (comparing.outline(each, known_ids, with_arrivals=True) for each in (old, modelled))
            assert not delta or was != now or sets_access or old.frozen, (
                "there is a delta although nothing changed"
            )
            assert not delta or delta.cause == cause
        for index, results in enumerate(zip(run.results, answer.results, strict=True)):
            modelled, served = (comparing.summary(each, known_ids) for each in results)
            assert modelled == served, f"result {index} differs:\nmodel   {modelled}\nservice {served}"

    def _check_commit(self, transaction, outcome, before, known_ids):
        assert not outcome.replayed
        ended_ids = self.ids_ever_seen - known_ids
        for old, delta in zip(before, _deltas(outcome), strict=False):
            old_snapshot = self.snapshots[old.id]
            snapshot = invariants.snapshot_after(old_snapshot, delta) if delta else old_snapshot
            new = self._adopt(snapshot, old)
            new.added_containers |= new.containers.keys() - old.containers.keys()
            assert ended_ids.isdisjoint(item.id for item in snapshot.items), "an id was used again"
            if delta:
                assert delta.request_id == transaction.request_id
                invariants.check_item_revisions(old, new)
            # A state with something due may be gone before it can be read. The expiry's checks cover it.
            if not self._has_anything_due(new):
                complaint = f"{old.id} is not where its delta, or the lack of one, leads"
                comparing.check_same_message(snapshot, self.inventory.get(old.id), complaint)
                if delta:
                    self._check_mirror(snapshot)
        actor = self.owners[transaction.owner]
        actor.once_keys |= {transaction.once_key} - {""}
        assert outcome.revision == actor.revision
        self._check_conservation(transaction, outcome, before)

    def _check_conservation(self, transaction, outcome, before):
        """Goes by the service's own results, and not by the model."""
        expected = invariants.totals(before)
        for operation, result in zip(transaction.operations, outcome.results, strict=True):
            expected.update(self._created(transaction, operation.WhichOneof("kind"), result))
            expected.subtract(comparing.amounts(result.destroyed))
        difference = invariants.totals(self.owners[owner.id] for owner in before)
        difference.subtract(expected)
        # A result does not list what an item is made with, so the model alone checks how many there are.
        makes_contents = any(
            each.WhichOneof("kind") in ("craft", "buy") or any(new.contents for new in each.add.items)
            for each in transaction.operations
        )
        assert not -difference and (makes_contents or not +difference), "not conserved"

    def _created(self, transaction, kind, result):
        landed = comparing.amounts(result.landed)
        if kind == "buy":
            offers = self.content.vendors[self.owners[transaction.counterparty].vendor]["offers"]
            return Counter(
                {name: count for name, count in landed.items() if offers.get(name, {}).get("endless")}
            )
        return landed if kind in ("add", "craft", "sell") else Counter()

    def _check_mirror(self, snapshot):
        self.mirror.wait_for_revision(snapshot.owner, snapshot.revision)
        comparing.check_same_message(
            snapshot, self.mirror[snapshot.owner].to_snapshot(), "the mirror differs"
        )

    def repeat(self, transaction, first_answer):
        """However the owners have changed since, the first answer comes back and nothing happens."""
        answer = self._send(transaction)
        if isinstance(first_answer, errors.Refused):
            assert isinstance(answer, errors.Refused) and _gist(answer) == _gist(first_answer)
        else:
            assert not isinstance(answer, errors.Refused) and answer.replayed
            answer.replayed = False
            assert answer == first_answer
        reused = self._send(_altered(transaction, note="something else"))
        assert isinstance(reused, errors.RequestIdReused)
        self._check_unchanged(transaction)
        self.tally.features["repeat"] += 1

    def publish(self, pack):
        """The model does not say where a refit puts things: only that all is kept, and lies properly."""
        self.inventory.publish_catalog(pack)
        self.content = Content(pack)

        def belongings(owner):
            return {item.id: (now_named(item), item.level, item.attributes) for item in owner.items()}

        def now_named(item):
            return self.content.new_ids.get(item.definition.id, item.definition.id)

        for old in list(self.owners.values()):
            snapshot = self.inventory.get(old.id)
            new = self._adopt(snapshot, old)
            owned = Counter(now_named(item) for item in old.items() for _ in range(item.count))
            assert invariants.totals([new]) == owned, f"a refit changed what {old.id} owns"
            new.received = frozenset(self.content.new_ids.get(name, name) for name in old.received)
            new.bought = frozenset(
                (self.content.new_ids.get(name, name), number) for name, number in old.bought
            )
            self.tally.features["item renamed"] += sum(
                now_named(each) != each.definition.id for each in old.items()
            )
            assert belongings(new).items() <= belongings(old).items()
            self._check_mirror(snapshot)
            places = {item.id: (item.home.id, item.spot) for item in old.items()}
            self.tally.features["item moved by a refit"] += sum(
                places[item.id] != (item.home.id, item.spot) for item in new.items()
            )
        self._read_the_clock()
        self.tally.features["catalog"] += 1
