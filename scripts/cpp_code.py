"""Writes the C++ library's client.h, which has a method for each unary call."""

import textwrap

from google.protobuf import descriptor_pb2 as pb
from rpcs import GENERATED, Rpc, messages, rpcs, type_of

from haversack import limits


def render(files: pb.FileDescriptorSet) -> str:
    by_name = messages(files)
    methods = "\n\n".join(_comment(rpc) + _method(rpc, by_name) for rpc in rpcs(files) if rpc.is_unary)
    return f"""\
{GENERATED}
// clang-format off
#pragma once

#include "haversack/caller.h"
#include "haversack/v1/inventory.pb.h"
#include "haversack/v1/loot.pb.h"

namespace haversack {{

inline constexpr int kIdCharacters = {limits.ID_CHARACTERS};
inline constexpr std::size_t kOwnersInWatch = {limits.OWNERS_IN_WATCH};

// The calls of both services. Share one across the process.
class Client : public Caller {{
 public:
  using Caller::Caller;

{textwrap.indent(methods, "  ")}
}};

}}  // namespace haversack
"""


def _comment(rpc: Rpc) -> str:
    return "".join(f"// {line}\n" for line in textwrap.wrap(rpc.comment, 110))


def _method(rpc: Rpc, by_name: dict[str, pb.DescriptorProto]) -> str:
    path, request, response = f"/haversack.v1.{rpc.service}/{rpc.name}", rpc.request.name, rpc.response.name
    if not rpc.is_batch:
        return f"""\
Result<v1::{response}> {rpc.name}(v1::{request} request) {{
  return Call<v1::{response}>("{path}", request);
}}"""
    entries, answer = rpc.request.field[0], by_name[type_of(rpc.response.field[0])].field[0]
    return f"""\
std::vector<Result<v1::{type_of(answer)}>> {rpc.name}(std::vector<v1::{type_of(entries)}> {entries.name}) {{
  return CallBatch<v1::{type_of(answer)}, v1::{request}, v1::{response}>(
      "{path}", {entries.name},
      [](auto& request) {{ return request.add_{entries.name}(); }},
      [](const auto& result) {{ return result.{answer.name}(); }});
}}"""
