// A game server's part in the sample game: a boss dies, a player loots it, and then tidies the bag.
#include <iostream>
#include <random>

#include "connect.h"
#include "haversack/client.h"
#include "haversack/mirror.h"

namespace {

namespace pb = haversack::v1;
using haversack::Client, haversack::Error, haversack::Mirror, haversack::Result, haversack::View;

[[noreturn]] void Stop(const Error& error) {
  std::cerr << "error: " << error.message << " (" << pb::Reason_Name(error.reason) << ")\n";
  std::_Exit(1);
}

// A game would tell the player, and go on.
template <class T>
T OrStop(Result<T> result) {
  if (!result) Stop(result.error());
  return *std::move(result);
}

std::string Create(Client& client, const std::string& template_id) {
  pb::CreateInventoryRequest request;
  request.set_owner(template_id + "-" + std::to_string(std::random_device()()));
  request.set_template_(template_id);  // protoc adds the underscore to a C++ keyword.
  request.set_lifetime_seconds(3600);  // An example should leave nothing behind.
  return OrStop(client.CreateInventory(request)).snapshot().owner();
}

pb::DropResponse Drop(Client& client, const std::string& zone, const std::string& source) {
  pb::DropRequest request;
  request.set_zone(zone);
  request.mutable_origin()->set_source(source);
  request.mutable_scatter()->mutable_origin()->set_x(1200);
  request.mutable_scatter()->mutable_origin()->set_y(-340);
  return OrStop(client.Drop(request));
}

pb::PickupResponse Pickup(Client& client, const std::string& player, const std::string& zone, const pb::Item& drop) {
  pb::PickupRequest request;
  request.set_player(player);
  request.set_zone(zone);
  request.set_item_id(drop.id());
  request.set_note("looted the boss");
  return OrStop(client.Pickup(request));
}

// A reference that refuses the transaction unless the item is still as the player saw it.
pb::ItemRef AsSeen(const pb::Item& item) {
  pb::ItemRef reference;
  reference.set_id(item.id());
  *reference.mutable_expected_position() = item.position();
  reference.set_expected_count(item.count());
  return reference;
}

pb::ApplyRequest Displace(const std::string& player, const pb::Item& held, const pb::Item& occupant) {
  pb::ApplyRequest request;
  request.mutable_transaction()->set_owner(player);
  pb::DisplaceOperation* displace = request.mutable_transaction()->add_operations()->mutable_displace();
  *displace->mutable_held() = AsSeen(held);
  *displace->mutable_occupant() = AsSeen(occupant);
  *displace->mutable_to() = occupant.position();
  return request;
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

void OnChange(const std::string&, const View* view, const pb::Delta* delta) {
  if (view && !delta) std::clog << "Snapshot at revision " << view->revision << "\n";
}

void OnLost(const Error& error) { std::clog << "Resuming the watch: " << error.message << "\n"; }

}  // namespace

int main() {
  Client client(Connect(), {.token = Setting("HAVERSACK_TOKEN")});
  const std::string player = Create(client, "player"), zone = Create(client, "zone");
  Mirror mirror(client, {.on_change = OnChange, .on_lost = OnLost});
  if (const auto error = mirror.Follow(player)) Stop(*error);
  View view = OrStop(mirror.WaitFor(player));
  std::cout << player << " enters " << zone << "\n";

  const pb::DropResponse dropped = Drop(client, zone, "barrow_king");
  for (const pb::Item& drop : dropped.drops()) {
    const pb::PickupResponse pickup = Pickup(client, player, zone, drop);
    std::cout << "Picked up " << pickup.picked_up() << " " << drop.definition()
              << (pickup.outcome().replayed() ? " (replayed)\n" : "\n");
    view = OrStop(mirror.WaitFor(player, pickup.outcome().revision()));
  }

  // The request has no id, so each call is a click of its own.
  const pb::ApplyRequest click = Displace(player, *view.First("torch"), *view.First("homeward_scroll"));
  view = OrStop(mirror.WaitFor(player, OrStop(client.Apply(click)).outcome().revision()));
  std::cout << "The torch displaced the scroll\n";

  if (const auto again = client.Apply(click); !again) {
    const Error& refusal = again.error();
    if (refusal.reason != pb::REASON_EXPECTATION_FAILED) Stop(refusal);
    std::cout << "A stale click: " << pb::Reason_Name(refusal.reason) << " in operation "
              << refusal.operation.value_or(-1) << " at revision " << refusal.revision << "\n";
    view = OrStop(mirror.WaitFor(player, refusal.revision));
  }
  Print(view);
}
