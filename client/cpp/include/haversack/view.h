// One owner's inventory at one revision. No I/O.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "haversack/v1/state.pb.h"

namespace haversack {

struct View {
  explicit View(const v1::Snapshot& snapshot);

  // Returns false, and changes nothing, if the delta does not follow this state.
  [[nodiscard]] bool Apply(const v1::Delta& delta);
  // The snapshot that the service would send at this revision.
  v1::Snapshot ToSnapshot() const;
  // The stack of a definition that arrived first, or null.
  const v1::Item* First(const std::string& definition) const;
  std::int64_t Count(const std::string& definition) const;

  std::string owner;
  std::uint64_t revision;
  std::string commit_id;
  v1::OwnerInfo info;
  std::map<std::string, v1::Container> containers;
  std::map<std::string, v1::Item> items;
  std::map<std::string, v1::ItemRules> definitions;
};

}  // namespace haversack
