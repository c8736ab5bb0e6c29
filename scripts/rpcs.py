"""Describes the services' calls, for the generators of the C# and C++ libraries."""

from dataclasses import dataclass

from google.protobuf import descriptor_pb2 as pb

GENERATED = "// Generated from the protos by `make generate`. Do not edit."


@dataclass(frozen=True)
class Rpc:
    service: str
    name: str
    comment: str
    request: pb.DescriptorProto
    response: pb.DescriptorProto
    is_unary: bool

    @property
    def is_batch(self) -> bool:
        """Its request is a list of entries. Its response has `results`, each an answer or a refusal."""
        return self.name.startswith("Batch")

    @property
    def is_feed(self) -> bool:
        return not self.is_unary and type_of(self.request.field[0]) == "FeedRange"


def type_of(field: pb.FieldDescriptorProto) -> str:
    return field.type_name.rpartition(".")[2]


def messages(files: pb.FileDescriptorSet) -> dict[str, pb.DescriptorProto]:
    return {message.name: message for file in files.file for message in file.message_type}


def comments(file: pb.FileDescriptorProto) -> dict[tuple[int, ...], str]:
    """The comment on each part of a file, as one line, by the part's path."""
    return {
        tuple(each.path): " ".join(each.leading_comments.split()) for each in file.source_code_info.location
    }


def rpcs(files: pb.FileDescriptorSet) -> list[Rpc]:
    by_name = messages(files)
    return [
        Rpc(
            service.name,
            method.name,
            comments(file)[file.SERVICE_FIELD_NUMBER, number, service.METHOD_FIELD_NUMBER, index],
            by_name[method.input_type.rpartition(".")[2]],
            by_name[method.output_type.rpartition(".")[2]],
            is_unary=not (method.client_streaming or method.server_streaming),
        )
        for file in files.file
        for number, service in enumerate(file.service)
        for index, method in enumerate(service.method)
    ]
