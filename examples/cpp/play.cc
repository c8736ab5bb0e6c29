// A game server's part in the sample game: a boss dies, a player loots it, and then tidies the bag.
#include <iostream>

#include "calls.h"
#include "haversack/v1/inventory.grpc.pb.h"
#include "haversack/v1/loot.grpc.pb.h"
#include "mirror.h"

namespace example {
namespace {

using Inventory = pb::InventoryService::Stub;
using Loot = pb::LootService::Stub;

std::string Create(Inventory& inventory, const std::string& template_id) {
  pb::CreateInventoryRequest request;
  request.set_owner(template_id + "-" + NewId());
  request.set_template_(template_id);  // protoc adds the underscore to a C++ keyword.
  request.set_lifetime_seconds(3600);  // An example should leave nothing behind.
  Call(inventory, &Inventory::CreateInventory, request);
  return request.owner();
}

pb::DropResponse Drop(Loot& loot, const std::string& zone, const std::string& source) {
  pb::DropRequest request;
  request.set_zone(zone);
  request.set_request_id(NewId());
  request.mutable_origin()->set_source(source);
  request.mutable_scatter()->mutable_origin()->set_x(1200);
  request.mutable_scatter()->mutable_origin()->set_y(-340);
  return Call(loot, &Loot::Drop, request);
}

pb::PickupResponse Pickup(Loot& loot, const std::string& player, const std::string& zone, const pb::Item& drop) {
  pb::PickupRequest request;
  request.set_player(player);
  request.set_request_id(NewId());
  request.set_zone(zone);
  request.set_item_id(drop.id());
  request.set_note("looted the boss");
  return Call(loot, &Loot::Pickup, request);
}

// A reference that refuses the transaction unless the item is still as the player saw it.
pb::ItemRef AsSeen(const pb::Item& item) {
  pb::ItemRef reference;
  reference.set_id(item.id());
  *reference.mutable_expected_position() = item.position();
  reference.set_expected_count(item.count());
  return reference;
}

pb::Outcome Displace(Inventory& inventory, const std::string& player, const pb::Item& held,
                     const pb::Item& occupant) {
  pb::ApplyRequest request;
  pb::Transaction* transaction = request.mutable_transaction();
  transaction->set_owner(player);
  transaction->set_request_id(NewId());
  pb::DisplaceOperation* displace = transaction->add_operations()->mutable_displace();
  *displace->mutable_held() = AsSeen(held);
  *displace->mutable_occupant() = AsSeen(occupant);
  *displace->mutable_to() = occupant.position();
  return Call(inventory, &Inventory::Apply, request).outcome();
}

pb::Item Find(const View& view, const std::string& definition) {
  for (const auto& [id, item] : view.items) {
    if (item.definition() == definition) return item;
  }
  throw std::runtime_error("the player has no " + definition);
}

void Print(const View& view) {
  std::cout << "The mirror at revision " << view.revision << ":\n";
  for (const auto& [id, item] : view.items) {
    const pb::Position& at = item.position();
    std::cout << "  " << item.count() << " " << view.definitions.at(item.definition()).name() << " in "
              << at.container();
    if (at.has_cell()) std::cout << " at " << at.cell().x() << "," << at.cell().y();
    std::cout << "\n";
  }
}

void Play() {
  Inventory inventory(Connect("HAVERSACK_INVENTORY_ADDRESS", "127.0.0.1:50051"));
  Loot loot(Connect("HAVERSACK_LOOT_ADDRESS", "127.0.0.1:50052"));
  const std::string player = Create(inventory, "player"), zone = Create(inventory, "zone");
  Mirror mirror(inventory, player);
  View view = mirror.WaitFor(1);
  std::cout << player << " enters " << zone << "\n";

  const pb::DropResponse dropped = Drop(loot, zone, "barrow_king");
  for (const pb::Item& drop : dropped.drops()) {
    const pb::PickupResponse pickup = Pickup(loot, player, zone, drop);
    std::cout << "Picked up " << pickup.picked_up() << " " << drop.definition()
              << (pickup.outcome().replayed() ? " (replayed)\n" : "\n");
    view = mirror.WaitFor(pickup.outcome().revision());
  }

  const pb::Item torch = Find(view, "torch"), scroll = Find(view, "homeward_scroll");
  view = mirror.WaitFor(Displace(inventory, player, torch, scroll).revision());
  std::cout << "The torch displaced the scroll\n";

  try {
    Displace(inventory, player, torch, scroll);  // A second click on a stale picture, with a new request id.
  } catch (const Failure& refusal) {
    if (refusal.code != grpc::ABORTED) throw;
    std::cout << "A stale click: " << pb::Reason_Name(refusal.reason) << " in operation "
              << refusal.operation.value_or(-1) << " at revision " << refusal.revision << "\n";
    view = mirror.WaitFor(refusal.revision);
  }
  Print(view);
}

}  // namespace
}  // namespace example

int main() {
  try {
    example::Play();
    return 0;
  } catch (const example::Failure& failure) {
    std::cerr << "error: " << failure.what() << " (" << haversack::v1::Reason_Name(failure.reason) << ")\n";
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n";
  }
  return 1;
}
