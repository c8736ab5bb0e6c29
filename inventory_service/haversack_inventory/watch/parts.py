"""Cuts a snapshot that gRPC's default limit on a message would refuse."""

from haversack.v1.state_pb2 import Snapshot, SnapshotPart
from haversack_kit.protobuf_bytes import as_field, in_parts

# Leaves room under 4 MiB for the small events that may share its message.
LARGEST_WHOLE_BYTES = 3 * 1024 * 1024
PART_BYTES = 1024 * 1024


def parts_of(owner: str, snapshot: bytes) -> list[bytes]:
    """Returns a serialized snapshot as serialized `SnapshotPart`s."""
    pieces = in_parts(snapshot, PART_BYTES) if len(snapshot) > LARGEST_WHOLE_BYTES else [snapshot]
    name = Snapshot(owner=owner).SerializeToString()
    parts = [as_field(SnapshotPart.SNAPSHOT_FIELD_NUMBER, name + piece) for piece in pieces]
    parts[-1] += SnapshotPart(is_last=True).SerializeToString()
    return parts
