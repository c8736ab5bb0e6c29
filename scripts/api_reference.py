"""Turns the protos and their comments into docs/api.md."""

from collections.abc import Iterator

from google.protobuf import descriptor_pb2 as pb
from rpcs import comments

Field = pb.FieldDescriptorProto
Location = tuple[int, ...]

# The files that hold services come first.
ORDER = ["inventory", "loot", "operations", "state", "history", "ledger", "economy", "errors"]
OPENING = """\
# API reference

`make generate` writes this page from [the protos](../protos/haversack/v1), whose package is `haversack.v1`.
[calls.md](calls.md) explains retries and their receipts, refusals and limits, and
[security.md](security.md#roles) who may call what.
"""


def render(files: pb.FileDescriptorSet) -> str:
    in_order = sorted(files.file, key=lambda file: ORDER.index(_stem(file)))
    contents = " · ".join(f"[{_stem(file)}.proto](#{_stem(file)}proto)" for file in in_order)
    return "\n".join([OPENING, contents, *(line for file in in_order for line in _Page(file).lines())]) + "\n"


def _stem(file: pb.FileDescriptorProto) -> str:
    return file.name.rpartition("/")[2].removesuffix(".proto")


def _link(type_name: str) -> str:
    name = type_name.rpartition(".")[2]
    return f"[{name}](#{name.lower()})"


class _Page:
    def __init__(self, file: pb.FileDescriptorProto) -> None:
        self._file = file
        self._comments = comments(file)

    def lines(self) -> Iterator[str]:
        file = self._file
        yield f"\n## {_stem(file)}.proto"
        for number, service in enumerate(file.service):
            yield from self._service(service, (file.SERVICE_FIELD_NUMBER, number))
        for number, message in enumerate(file.message_type):
            yield from self._message(message, (file.MESSAGE_TYPE_FIELD_NUMBER, number))
        for number, enum in enumerate(file.enum_type):
            yield from self._enum(enum, (file.ENUM_TYPE_FIELD_NUMBER, number))

    def _comment(self, *location: int) -> str:
        return self._comments[location].replace("|", r"\|").replace("<", "&lt;")

    def _opening(self, name: str, at: Location, *columns: str) -> Iterator[str]:
        yield f"\n### {name}\n\n{self._comment(*at)}"
        if columns:
            yield f"\n| {' | '.join(columns)} | |\n{'|---' * (len(columns) + 1)}|"

    def _service(self, service: pb.ServiceDescriptorProto, at: Location) -> Iterator[str]:
        yield from self._opening(service.name, at, "Call", "Takes", "Gives")
        for number, method in enumerate(service.method):
            takes = ("a stream of " if method.client_streaming else "") + _link(method.input_type)
            gives = ("a stream of " if method.server_streaming else "") + _link(method.output_type)
            comment = self._comment(*at, service.METHOD_FIELD_NUMBER, number)
            yield f"| `{method.name}` | {takes} | {gives} | {comment} |"

    def _message(self, message: pb.DescriptorProto, at: Location) -> Iterator[str]:
        assert not message.enum_type and all(each.options.map_entry for each in message.nested_type)
        yield from self._opening(message.name, at, *(("Field", "Type") if message.field else ()))
        choices: dict[int, list[str]] = {}
        for number, field in enumerate(message.field):
            comment = self._comment(*at, message.FIELD_FIELD_NUMBER, number)
            yield f"| `{field.name}` | {_type_of(field, message)} | {comment} |"
            if field.HasField("oneof_index") and not field.proto3_optional:
                choices.setdefault(field.oneof_index, []).append(f"`{field.name}`")
        for number, names in choices.items():
            comment = self._comment(*at, message.ONEOF_DECL_FIELD_NUMBER, number)
            yield f"\n`{message.oneof_decl[number].name}` is one of {', '.join(names)}. {comment}"

    def _enum(self, enum: pb.EnumDescriptorProto, at: Location) -> Iterator[str]:
        yield from self._opening(enum.name, at, "Value")
        for number, value in enumerate(enum.value):
            yield f"| `{value.name}` | {self._comment(*at, enum.VALUE_FIELD_NUMBER, number)} |"


def _type_of(field: Field, message: pb.DescriptorProto) -> str:
    for entry in message.nested_type:
        if field.type_name.endswith(f".{message.name}.{entry.name}"):
            return "map of {} to {}".format(*(_type_of(part, entry) for part in entry.field))
    name = _link(field.type_name) if field.type_name else Field.Type.Name(field.type)[len("TYPE_") :].lower()
    return ("list of " if field.label == Field.LABEL_REPEATED else "optional " * field.proto3_optional) + name
