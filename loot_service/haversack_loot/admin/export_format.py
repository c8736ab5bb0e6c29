"""The form in which a player's data leaves and comes back, and the checks on it. No I/O happens here."""

import json
from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self, TypeVar

import msgpack
from google.protobuf import json_format
from google.protobuf.message import Message
from pydantic import AliasChoices, Field, PlainSerializer, PlainValidator, model_validator

from haversack import limits
from haversack.errors import InvalidContent, Refused
from haversack.v1 import loot_pb2 as pb
from haversack.v1.inventory_pb2 import Outcome, Transaction
from haversack_kit.content.schema import ContentModel, Id, parse_json
from haversack_kit.stored_format import require_known_format
from haversack_loot import once_keys
from haversack_loot.orders import order_from_bytes
from haversack_loot.storage.archive import ArchivedOnceKey, ArchivedRoll
from haversack_loot.storage.log import ROLL_ID, Delivery, StoredRoll
from haversack_loot.storage.migrations import UNKNOWN_LIFE
from haversack_loot.storage.receipts import Receipt

PART_BYTES = 2 * 1024 * 1024
RECORDS_IN_PART = 1000

M = TypeVar("M", bound=Message)

_REQUESTS: dict[int, type[Message]] = {
    pb.ROLL_KIND_DROP: pb.DropRequest,
    pb.ROLL_KIND_SPAWN: pb.SpawnRequest,
    pb.ROLL_KIND_GRANT: pb.GrantRequest,
}
_CLOSED = (pb.ROLL_STATUS_DELIVERED, pb.ROLL_STATUS_VOIDED, pb.ROLL_STATUS_IN_DOUBT, pb.ROLL_STATUS_DISMISSED)


def _to_json(message: Message) -> dict[str, Any]:
    return json_format.MessageToDict(message, preserving_proto_field_name=True)


def _from_json(kind: type[M], value: Any) -> M:
    if isinstance(value, kind):
        return value
    if not isinstance(value, dict):
        raise ValueError("expected an object")
    try:
        return json_format.ParseDict(value, kind())
    except (json_format.ParseError, TypeError) as error:
        raise ValueError(str(error).partition("\n")[0]) from None


def _reads(kind: type[Message]) -> PlainValidator:
    return PlainValidator(lambda value: _from_json(kind, value))


_WRITES = PlainSerializer(_to_json)

Whole = Annotated[int, Field(ge=0, lt=2**53, strict=True)]
Span = Annotated[int, Field(ge=0, le=limits.SECONDS * 1000, strict=True)]
Misses = Annotated[int, Field(ge=0, lt=2**63, strict=True)]
Unsigned = Annotated[int, Field(ge=0, lt=2**64)]
RollId = Annotated[str, Field(pattern=f"^{ROLL_ID.pattern}$", max_length=64)]


class ExportedDelivery(ContentModel):
    transaction: Annotated[Transaction, _reads(Transaction), _WRITES]
    window_ms: Span
    keep_ms: Annotated[Span, Field(gt=0)]
    once_ms: Span


class ExportedRoll(ContentModel):
    roll: Annotated[pb.RollRecord, _reads(pb.RollRecord), _WRITES]
    recorded_at_us: Whole
    stacks: Whole
    expires_at_ms: Whole
    """0 while it is pending."""
    delivery: ExportedDelivery | None = None
    answer: Annotated[Outcome, _reads(Outcome), _WRITES] | None = None
    answer_expires_at_ms: Whole = 0

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        roll = self.roll
        if not ROLL_ID.fullmatch(roll.id):
            raise ValueError(f"{roll.id!r} is not a roll's id")
        if self.delivery:
            transaction = self.delivery.transaction
            if roll.status != pb.ROLL_STATUS_PENDING or self.expires_at_ms:
                raise ValueError("a roll with a delivery must be pending, and have no expiry")
            expected = ("", "") if roll.HasField("refusal") else (roll.receiver, once_keys.of_roll(roll.id))
            if (transaction.owner, transaction.once_key) != expected:
                raise ValueError("the delivery is another roll's")
        elif roll.status not in _CLOSED or not self.expires_at_ms:
            raise ValueError("a roll without a delivery must be closed, and have an expiry")
        return self

    @classmethod
    def of(cls, archived: ArchivedRoll) -> Self:
        stored, delivery = archived.stored, None
        stored.roll.ClearField("recorded_at_ms")
        if stored.delivery:
            transaction = Transaction.FromString(stored.delivery.transaction)
            delivery = ExportedDelivery(**stored.delivery._asdict() | {"transaction": transaction})
        return cls(
            roll=stored.roll,
            recorded_at_us=stored.recorded_at_us,
            stacks=stored.stacks,
            expires_at_ms=archived.expires_at_ms,
            delivery=delivery,
            answer=stored.answer,
            answer_expires_at_ms=archived.answer_expires_at_ms,
        )

    def archived(self, player: str) -> ArchivedRoll:
        delivery = None
        if pending := self.delivery:
            transaction = pending.transaction.SerializeToString()
            delivery = Delivery(transaction, pending.window_ms, pending.keep_ms, pending.once_ms)
        stored = StoredRoll(
            player, self.roll, self.stacks, delivery, self.answer, recorded_at_us=self.recorded_at_us
        )
        return ArchivedRoll(stored, self.expires_at_ms, self.answer_expires_at_ms)


class ExportedReceipt(ContentModel):
    id: RollId
    request: dict[str, Any]
    seed: Annotated[Unsigned, PlainSerializer(str)]  # As a number, most JSON readers would round it.
    tables_version: Unsigned
    admitted_at_ms: Whole = 0


class ExportedOnceKey(ContentModel):
    kind: Literal["ROLL_KIND_DROP", "ROLL_KIND_SPAWN", "ROLL_KIND_GRANT"]
    key: Id
    expires_at_ms: Whole
    """0 means never."""
    receipt: ExportedReceipt | None = Field(None, validation_alias=AliasChoices("receipt", "ticket"))
    """The first request that came with the key, which format 1 calls "ticket". Without one, this is a
    lasting key of format 1."""
    receiver_created_at_ms: Annotated[Whole, Field(gt=0)] = UNKNOWN_LIFE
    """For a key of format 1, the life in which it was used."""

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.receipt and not self.expires_at_ms:
            raise ValueError("a once key with a receipt must have an expiry")
        self.archived()
        return self

    @classmethod
    def of(cls, archived: ArchivedOnceKey) -> Self:
        fields = {
            "kind": pb.RollKind.Name(archived.kind),
            "key": archived.key,
            "expires_at_ms": archived.expires_at_ms,
        }
        if not archived.is_receipt:
            return cls.model_validate(fields | {"receiver_created_at_ms": int(archived.value)})
        receipt = Receipt.unpack(archived.value)
        exported = ExportedReceipt(
            id=receipt.call_id,
            request=_to_json(receipt.order.request),
            seed=receipt.seed,
            tables_version=receipt.tables_version,
            admitted_at_ms=receipt.admitted_at_ms,
        )
        return cls.model_validate(fields | {"receipt": exported})

    def archived(self) -> ArchivedOnceKey:
        kind, exported = pb.RollKind.Value(self.kind), self.receipt
        if not exported:
            return ArchivedOnceKey(
                kind, self.key, False, b"%d" % self.receiver_created_at_ms, self.expires_at_ms
            )
        request = _from_json(_REQUESTS[kind], exported.request)
        try:
            order = order_from_bytes(kind, request.SerializeToString())
        except Refused as refusal:
            raise ValueError(refusal.message) from None
        receipt = Receipt(exported.id, order, exported.seed, exported.tables_version)
        value = receipt.pack() + msgpack.packb(exported.admitted_at_ms)
        return ArchivedOnceKey(kind, self.key, True, value, self.expires_at_ms)


class Part(ContentModel):
    """One request's worth of a player's data. The first has the pity and the newest rolls."""

    format: Annotated[int, Field(ge=1, strict=True)]
    player: Id
    continues: bool
    pity: dict[Id, Misses]
    """Of any length, since rolls add counters past the limit of SetPity."""
    mortal: bool = False
    """The player has a lifetime or ended with one, so its pity goes with it."""
    rolls: Annotated[list[ExportedRoll], Field(max_length=RECORDS_IN_PART)]
    once_keys: Annotated[list[ExportedOnceKey], Field(max_length=RECORDS_IN_PART)]

    @model_validator(mode="after")
    def _holds_together(self) -> Self:
        if self.continues and self.pity:
            raise ValueError("only a first part has pity")
        for each in self.rolls:
            if (each.roll.player or each.roll.receiver) != self.player:
                raise ValueError(f"roll {each.roll.id} does not belong to {self.player!r}")
        return self


def read_part(text: str) -> Part:
    """Parses and checks a part. The format is looked at first, since a later one may differ in any way."""
    try:
        fields = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InvalidContent(f"the export is not JSON: {error}") from None
    if isinstance(fields, dict) and isinstance(fields.get("format"), int):
        require_known_format(fields["format"])
    return parse_json(Part, text)


def in_runs(
    records: Sequence[ExportedRoll | ExportedOnceKey],
) -> Iterator[list[ExportedRoll | ExportedOnceKey]]:
    """Cuts the records into at least one run, each small enough to come back in one request."""
    run: list[ExportedRoll | ExportedOnceKey] = []
    size = 0
    for record in records:
        length = len(record.model_dump_json())
        if run and (size + length > PART_BYTES or len(run) == RECORDS_IN_PART):
            yield run
            run, size = [], 0
        run.append(record)
        size += length
    yield run
