#include "haversack/view.h"

#include <algorithm>

namespace haversack {

View::View(const v1::Snapshot& snapshot)
    : owner(snapshot.owner()),
      revision(snapshot.revision()),
      commit_id(snapshot.commit_id()),
      info(snapshot.info()),
      definitions(snapshot.definitions().begin(), snapshot.definitions().end()) {
  for (const auto& container : snapshot.containers()) containers[container.id()] = container;
  for (const auto& item : snapshot.items()) items[item.id()] = item;
}

bool View::Apply(const v1::Delta& delta) {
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

v1::Snapshot View::ToSnapshot() const {
  v1::Snapshot snapshot;
  snapshot.set_owner(owner);
  snapshot.set_revision(revision);
  snapshot.set_commit_id(commit_id);
  *snapshot.mutable_info() = info;
  for (const auto& [id, container] : containers) *snapshot.add_containers() = container;
  for (const auto& [id, item] : items) {
    *snapshot.add_items() = item;
    (*snapshot.mutable_definitions())[item.definition()] = definitions.at(item.definition());
  }
  std::sort(snapshot.mutable_items()->begin(), snapshot.mutable_items()->end(),
            [](const v1::Item& a, const v1::Item& b) { return a.arrival() < b.arrival(); });
  return snapshot;
}

const v1::Item* View::First(const std::string& definition) const {
  const v1::Item* first = nullptr;
  for (const auto& [id, item] : items) {
    if (item.definition() == definition && (!first || item.arrival() < first->arrival())) first = &item;
  }
  return first;
}

std::int64_t View::Count(const std::string& definition) const {
  std::int64_t count = 0;
  for (const auto& [id, item] : items) count += item.definition() == definition ? item.count() : 0;
  return count;
}

}  // namespace haversack
