"""Writes the parts of the C# library that follow from the protos, and from the SDK's errors and limits."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from html import escape

from google.protobuf import descriptor_pb2 as pb
from rpcs import GENERATED, Rpc, comments, messages, rpcs, type_of

from haversack import errors, limits

HANDWRITTEN = {"Apply", "StreamApply", "Watch", "ReadInventory", "UploadOwner"}
CANCELLATION = "CancellationToken cancellationToken = default"
LIMITS = ["ID_CHARACTERS", "OWNERS_IN_WATCH", "REQUEST_BYTES", "TRANSACTIONS_IN_BATCH"]


def render(files: pb.FileDescriptorSet) -> dict[str, str]:
    """Returns each file's text by its name."""
    for_calls = "System.Collections.Generic", "System.Linq", "System.Threading", "System.Threading.Tasks"
    constants = (f"public const int {_pascal(name)} = {getattr(limits, name)};" for name in LIMITS)
    return {
        "Calls.cs": _file("Haversack", _clients(files), *for_calls, "Haversack.V1"),
        "Exceptions.cs": _file("Haversack", _exceptions(files), "Haversack.V1"),
        "Limits.cs": _file("Haversack", [_block("internal static class Limits", constants)]),
        "Shapes.cs": _file("Haversack.V1", _shapes(files)),
    }


def _file(namespace: str, types: Iterable[str], *usings: str) -> str:
    opening = [GENERATED, *(f"using {each};" for each in usings)]
    return "\n".join(opening) + "\n\n" + _block(f"namespace {namespace}", types) + "\n"


def _block(head: str, members: Iterable[str]) -> str:
    return f"{head}\n{{\n" + textwrap.indent("\n\n".join(members), "    ") + "\n}"


def _summary(text: str) -> str:
    text = re.sub("`(.+?)`", r"<c>\1</c>", escape(text, quote=False))
    return (
        "".join(f"/// {line}\n" for line in textwrap.wrap(f"<summary>{text}</summary>", 110)) if text else ""
    )


def _pascal(name: str) -> str:
    return name.title().replace("_", "")


def _clients(files: pb.FileDescriptorSet) -> Iterator[str]:
    calls, by_name = [rpc for rpc in rpcs(files) if rpc.name not in HANDWRITTEN], messages(files)
    for service in sorted({rpc.service for rpc in calls}):
        methods = (_summary(rpc.comment) + _method(rpc, by_name) for rpc in calls if rpc.service == service)
        yield _block(f"public sealed partial class {service.removesuffix('Service')}Client", methods)


def _method(rpc: Rpc, by_name: dict[str, pb.DescriptorProto]) -> str:
    request, response = rpc.request.name, rpc.response.name
    if rpc.is_batch:
        entries, answer = rpc.request.field[0], by_name[type_of(rpc.response.field[0])].field[0]
        result = f"Result<{type_of(answer)}>"
        return f"""\
public Task<IReadOnlyList<{result}>> {rpc.name}Async(
    IEnumerable<{type_of(entries)}> {entries.name}, {CANCELLATION}) =>
    BatchAsync(
        "{rpc.name}",
        {entries.name},
        group => new {request} {{ {_pascal(entries.name)} = {{ group }} }},
        {response}.Parser,
        response => response.Results.Select(each => {result}.Of(each.{_pascal(answer.name)}, each.Refusal)),
        cancellationToken);"""
    assert rpc.is_unary or rpc.is_feed, f"{rpc.name} needs a method that is written by hand"
    gives, through = ("IAsyncEnumerable", "FeedAsync") if rpc.is_feed else ("Task", "CallAsync")
    return f"""\
public {gives}<{response}> {rpc.name}Async({request} request, {CANCELLATION}) =>
    {through}("{rpc.name}", request, {response}.Parser, cancellationToken);"""


def _shapes(files: pb.FileDescriptorSet) -> Iterator[str]:
    by_name = messages(files)
    for name, message in by_name.items():
        fields = [field.name for field in message.field]
        if name.endswith(("Request", "Transaction")) and "request_id" in fields:
            scope = _pascal(fields[0]) if fields[0] in ("owner", "zone", "player") else '""'
            yield _block(f"partial class {name} : IRepeatable", [f"string IRepeatable.Scope => {scope};"])
    for rpc in rpcs(files):
        if rpc.is_feed:
            yield f"partial class {rpc.request.name} : IFeedRequest {{ }}"
            yield f"partial class {rpc.response.name} : IFeedResponse {{ }}"
    conversions = (
        f"public static implicit operator Operation({type_of(kind)} value) =>"
        f" new() {{ {_pascal(kind.name)} = value }};"
        for kind in by_name["Operation"].field
    )
    yield _block("partial class Operation", conversions)


def _exceptions(files: pb.FileDescriptorSet) -> Iterator[str]:
    (file,) = [each for each in files.file if each.name.endswith("/errors.proto")]
    (reasons,), described = file.enum_type, comments(file)
    meanings = {
        errors.error_class(value.name.removeprefix("REASON_")): described[
            file.ENUM_TYPE_FIELD_NUMBER, 0, reasons.VALUE_FIELD_NUMBER, index
        ]
        for index, value in enumerate(reasons.value)
        if value.number
    }
    cases = [f"Reason.{_pascal(kind.reason)} => new {_class_name(kind)}(refusal)," for kind in meanings]
    choice = "\n".join([*cases, "_ => new RefusedException(refusal),"])
    chooser = _block(
        "internal static HaversackException From(Refusal refusal) => refusal.Reason switch", [choice]
    )
    yield _block("public partial class HaversackException", [chooser + ";"])
    for kind in _descendants(errors.HaversackError):
        name, sealed = _class_name(kind), "" if any(_descendants(kind)) else "sealed "
        head = f"public {sealed}class {name} : {_class_name(kind.__mro__[1])}"
        constructor = f"internal {name}(Refusal refusal) : base(refusal) {{ }}"
        yield _summary(meanings.get(kind) or kind.__doc__ or "") + _block(head, [constructor])


def _descendants(kind: type[errors.HaversackError]) -> Iterator[type[errors.HaversackError]]:
    for child in kind.__subclasses__():
        if child.__module__ == errors.__name__:
            yield child
            yield from _descendants(child)


def _class_name(kind: type) -> str:
    return kind.__name__.removesuffix("Error") + "Exception"
