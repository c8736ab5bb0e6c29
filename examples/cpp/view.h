// One owner's inventory at one revision. No I/O.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "haversack/v1/state.pb.h"

namespace example {

namespace pb = haversack::v1;

struct View {
  explicit View(const pb::Snapshot& snapshot)
      : revision(snapshot.revision()),
        commit_id(snapshot.commit_id()),
        info(snapshot.info()),
        definitions(snapshot.definitions().begin(), snapshot.definitions().end()) {
    for (const auto& container : snapshot.containers()) containers[container.id()] = container;
    for (const auto& item : snapshot.items()) items[item.id()] = item;
  }

  // Returns false, and changes nothing, if the delta does not follow this state.
  [[nodiscard]] bool Apply(const pb::Delta& delta) {
    if (delta.parent_commit_id() != commit_id) return false;
    for (const auto& id : delta.removed()) items.erase(id);
    for (const auto& id : delta.removed_containers()) containers.erase(id);
    for (const auto& item : delta.added()) items[item.id()] = item;
    for (const auto& item : delta.changed()) items[item.id()] = item;
    for (const auto& container : delta.containers()) containers[container.id()] = container;
    for (const auto& [id, rules] : delta.definitions()) definitions[id] = rules;
    if (delta.has_info()) info = delta.info();
    revision = delta.revision();
    commit_id = delta.commit_id();
    return true;
  }

  std::uint64_t revision;
  std::string commit_id;
  pb::OwnerInfo info;
  std::map<std::string, pb::Container> containers;
  std::map<std::string, pb::Item> items;
  std::map<std::string, pb::ItemRules> definitions;
};

}  // namespace example
