// Generated from the protos by `make generate`. Do not edit.
// clang-format off
#pragma once

#include "haversack/caller.h"
#include "haversack/v1/inventory.pb.h"
#include "haversack/v1/loot.pb.h"

namespace haversack {

inline constexpr int kIdCharacters = 128;
inline constexpr std::size_t kOwnersInWatch = 1000;

// The calls of both services. Share one across the process.
class Client : public Caller {
 public:
  using Caller::Caller;

  // Makes an owner from a template. If it exists with that template, returns it unchanged.
  Result<v1::CreateInventoryResponse> CreateInventory(v1::CreateInventoryRequest request) {
    return Call<v1::CreateInventoryResponse>("/haversack.v1.InventoryService/CreateInventory", request);
  }

  // Reads an owner whole, in one message of up to 8 MiB.
  Result<v1::GetInventoryResponse> GetInventory(v1::GetInventoryRequest request) {
    return Call<v1::GetInventoryResponse>("/haversack.v1.InventoryService/GetInventory", request);
  }

  // Destroys an owner with its items and once keys, unless it is frozen. An absent owner is no error.
  Result<v1::DeleteInventoryResponse> DeleteInventory(v1::DeleteInventoryRequest request) {
    return Call<v1::DeleteInventoryResponse>("/haversack.v1.InventoryService/DeleteInventory", request);
  }

  // Tells when an owner was created and when it ends, or ended. It reads no items.
  Result<v1::GetLifeResponse> GetLife(v1::GetLifeRequest request) {
    return Call<v1::GetLifeResponse>("/haversack.v1.InventoryService/GetLife", request);
  }

  // Pages through owner ids.
  Result<v1::ListOwnersResponse> ListOwners(v1::ListOwnersRequest request) {
    return Call<v1::ListOwnersResponse>("/haversack.v1.InventoryService/ListOwners", request);
  }

  // Finds owners by a part of their id, whatever its letter case. It asks the ledger, so it may lack the newest.
  Result<v1::FindOwnersResponse> FindOwners(v1::FindOwnersRequest request) {
    return Call<v1::FindOwnersResponse>("/haversack.v1.InventoryService/FindOwners", request);
  }

  // Runs one transaction, whole or not at all.
  Result<v1::ApplyResponse> Apply(v1::ApplyRequest request) {
    return Call<v1::ApplyResponse>("/haversack.v1.InventoryService/Apply", request);
  }

  // Runs independent transactions, in no promised order, and answers each.
  std::vector<Result<v1::Outcome>> BatchApply(std::vector<v1::Transaction> transactions) {
    return CallBatch<v1::Outcome, v1::BatchApplyRequest, v1::BatchApplyResponse>(
        "/haversack.v1.InventoryService/BatchApply", transactions,
        [](auto& request) { return request.add_transactions(); },
        [](const auto& result) { return result.outcome(); });
  }

  // Reads a version of the catalog.
  Result<v1::GetCatalogResponse> GetCatalog(v1::GetCatalogRequest request) {
    return Call<v1::GetCatalogResponse>("/haversack.v1.InventoryService/GetCatalog", request);
  }

  // Stores a new version of the catalog. Owners are fitted to it when next touched.
  Result<v1::PublishCatalogResponse> PublishCatalog(v1::PublishCatalogRequest request) {
    return Call<v1::PublishCatalogResponse>("/haversack.v1.InventoryService/PublishCatalog", request);
  }

  // Pages through what an owner has gained, lost and changed, newest first. It outlives the owner.
  Result<v1::ListHistoryResponse> ListHistory(v1::ListHistoryRequest request) {
    return Call<v1::ListHistoryResponse>("/haversack.v1.InventoryService/ListHistory", request);
  }

  // Tells who holds an item, and where its history starts, from its id alone.
  Result<v1::FindItemResponse> FindItem(v1::FindItemRequest request) {
    return Call<v1::FindItemResponse>("/haversack.v1.InventoryService/FindItem", request);
  }

  // Lists the owners that hold the most of a definition.
  Result<v1::ListHoldersResponse> ListHolders(v1::ListHoldersRequest request) {
    return Call<v1::ListHoldersResponse>("/haversack.v1.InventoryService/ListHolders", request);
  }

  // Pages through each definition's sources, sinks and supply, by day.
  Result<v1::GetEconomyResponse> GetEconomy(v1::GetEconomyRequest request) {
    return Call<v1::GetEconomyResponse>("/haversack.v1.InventoryService/GetEconomy", request);
  }

  // Tells which owners and entries make up one day's sources or sinks of a definition.
  Result<v1::GetEconomyEventsResponse> GetEconomyEvents(v1::GetEconomyEventsRequest request) {
    return Call<v1::GetEconomyEventsResponse>("/haversack.v1.InventoryService/GetEconomyEvents", request);
  }

  // Tells how the inventory's ledger is doing.
  Result<v1::GetLedgerResponse> GetLedger(v1::GetLedgerRequest request) {
    return Call<v1::GetLedgerResponse>("/haversack.v1.InventoryService/GetLedger", request);
  }

  // Goes on with a database that does not match Redis, and records the gap. Otherwise it does nothing.
  Result<v1::AdoptLedgerResponse> AdoptLedger(v1::AdoptLedgerRequest request) {
    return Call<v1::AdoptLedgerResponse>("/haversack.v1.InventoryService/AdoptLedger", request);
  }

  // Pages through what does not balance in the ledger as a whole.
  Result<v1::AuditLedgerResponse> AuditLedger(v1::AuditLedgerRequest request) {
    return Call<v1::AuditLedgerResponse>("/haversack.v1.InventoryService/AuditLedger", request);
  }

  // Checks one owner's stored data against itself and the ledger, as it is at one moment.
  Result<v1::AuditOwnerResponse> AuditOwner(v1::AuditOwnerRequest request) {
    return Call<v1::AuditOwnerResponse>("/haversack.v1.InventoryService/AuditOwner", request);
  }

  // Makes a cut that no exchange straddles, and keeps every owner as it was then. Play goes on.
  Result<v1::BeginExportResponse> BeginExport(v1::BeginExportRequest request) {
    return Call<v1::BeginExportResponse>("/haversack.v1.InventoryService/BeginExport", request);
  }

  // Keeps an export for longer. One that is not renewed lapses, and frees what it kept.
  Result<v1::RenewExportResponse> RenewExport(v1::RenewExportRequest request) {
    return Call<v1::RenewExportResponse>("/haversack.v1.InventoryService/RenewExport", request);
  }

  // Pages through an export's owners, and the rolls that were delivered after its cut.
  Result<v1::ListExportResponse> ListExport(v1::ListExportRequest request) {
    return Call<v1::ListExportResponse>("/haversack.v1.InventoryService/ListExport", request);
  }

  // Frees what an export kept. One that has ended or lapsed is no error.
  Result<v1::EndExportResponse> EndExport(v1::EndExportRequest request) {
    return Call<v1::EndExportResponse>("/haversack.v1.InventoryService/EndExport", request);
  }

  // Copies one owner out, as it is now or was at an export's cut, once keys included.
  Result<v1::ExportOwnerResponse> ExportOwner(v1::ExportOwnerRequest request) {
    return Call<v1::ExportOwnerResponse>("/haversack.v1.InventoryService/ExportOwner", request);
  }

  // Tells with whom an owner has traded since a copy was made. It changes nothing.
  Result<v1::CheckRollbackResponse> CheckRollback(v1::CheckRollbackRequest request) {
    return Call<v1::CheckRollbackResponse>("/haversack.v1.InventoryService/CheckRollback", request);
  }

  // Copies an exported owner in, whole or not at all.
  Result<v1::ImportOwnerResponse> ImportOwner(v1::ImportOwnerRequest request) {
    return Call<v1::ImportOwnerResponse>("/haversack.v1.InventoryService/ImportOwner", request);
  }

  // Destroys an owner and its history. Only a record of the erasure stays, on the feed.
  Result<v1::EraseOwnerResponse> EraseOwner(v1::EraseOwnerRequest request) {
    return Call<v1::EraseOwnerResponse>("/haversack.v1.InventoryService/EraseOwner", request);
  }

  // Rolls without any effect: nothing is delivered or logged, and no pity moves.
  Result<v1::RollResponse> Roll(v1::RollRequest request) {
    return Call<v1::RollResponse>("/haversack.v1.LootService/Roll", request);
  }

  // Rolls, and scatters the result on a zone's ground.
  Result<v1::DropResponse> Drop(v1::DropRequest request) {
    return Call<v1::DropResponse>("/haversack.v1.LootService/Drop", request);
  }

  // Runs independent drops and answers each.
  std::vector<Result<v1::DropResponse>> BatchDrop(std::vector<v1::DropRequest> drops) {
    return CallBatch<v1::DropResponse, v1::BatchDropRequest, v1::BatchDropResponse>(
        "/haversack.v1.LootService/BatchDrop", drops,
        [](auto& request) { return request.add_drops(); },
        [](const auto& result) { return result.drop(); });
  }

  // Scatters named items on a zone's ground.
  Result<v1::SpawnResponse> Spawn(v1::SpawnRequest request) {
    return Call<v1::SpawnResponse>("/haversack.v1.LootService/Spawn", request);
  }

  // Moves a drop from a zone to a player. A drop that is gone gives ITEM_NOT_FOUND.
  Result<v1::PickupResponse> Pickup(v1::PickupRequest request) {
    return Call<v1::PickupResponse>("/haversack.v1.LootService/Pickup", request);
  }

  // Runs independent pickups, in no promised order, and answers each.
  std::vector<Result<v1::PickupResponse>> BatchPickup(std::vector<v1::PickupRequest> pickups) {
    return CallBatch<v1::PickupResponse, v1::BatchPickupRequest, v1::BatchPickupResponse>(
        "/haversack.v1.LootService/BatchPickup", pickups,
        [](auto& request) { return request.add_pickups(); },
        [](const auto& result) { return result.pickup(); });
  }

  // Rolls straight into an owner, or onto one of its items, for a price. What does not fit goes to overflow.
  Result<v1::GrantResponse> Grant(v1::GrantRequest request) {
    return Call<v1::GrantResponse>("/haversack.v1.LootService/Grant", request);
  }

  // Computes each item's chance and mean count, in the long run or for one player's next draw.
  Result<v1::GetOddsResponse> GetOdds(v1::GetOddsRequest request) {
    return Call<v1::GetOddsResponse>("/haversack.v1.LootService/GetOdds", request);
  }

  // Pages through a player's or a zone's roll log, newest first.
  Result<v1::ListRollsResponse> ListRolls(v1::ListRollsRequest request) {
    return Call<v1::ListRollsResponse>("/haversack.v1.LootService/ListRolls", request);
  }

  // Reads one logged roll.
  Result<v1::GetRollResponse> GetRoll(v1::GetRollRequest request) {
    return Call<v1::GetRollResponse>("/haversack.v1.LootService/GetRoll", request);
  }

  // Reads a player's counters: pity, limits and boxes.
  Result<v1::GetPityResponse> GetPity(v1::GetPityRequest request) {
    return Call<v1::GetPityResponse>("/haversack.v1.LootService/GetPity", request);
  }

  // Changes some of a player's counters.
  Result<v1::SetPityResponse> SetPity(v1::SetPityRequest request) {
    return Call<v1::SetPityResponse>("/haversack.v1.LootService/SetPity", request);
  }

  // Pages through the SetPity calls and renames of counters that the ledger has of a player, newest first.
  Result<v1::ListPityChangesResponse> ListPityChanges(v1::ListPityChangesRequest request) {
    return Call<v1::ListPityChangesResponse>("/haversack.v1.LootService/ListPityChanges", request);
  }

  // Reads a version of the tables.
  Result<v1::GetTablesResponse> GetTables(v1::GetTablesRequest request) {
    return Call<v1::GetTablesResponse>("/haversack.v1.LootService/GetTables", request);
  }

  // Stores a new version of the tables, after checking it against the catalog.
  Result<v1::PublishTablesResponse> PublishTables(v1::PublishTablesRequest request) {
    return Call<v1::PublishTablesResponse>("/haversack.v1.LootService/PublishTables", request);
  }

  // Pages through the ids that have anything to export here: players, and receivers such as zones.
  Result<v1::ListPlayersResponse> ListPlayers(v1::ListPlayersRequest request) {
    return Call<v1::ListPlayersResponse>("/haversack.v1.LootService/ListPlayers", request);
  }

  // Pages through the rolls that need a person: those stuck pending, and those in doubt.
  Result<v1::AuditRollsResponse> AuditRolls(v1::AuditRollsRequest request) {
    return Call<v1::AuditRollsResponse>("/haversack.v1.LootService/AuditRolls", request);
  }

  // Copies a player or receiver out: pity, recent and pending rolls, and the first request of each once key that
  // is still replayed. The keys themselves go with the owner's export.
  Result<v1::ExportPlayerResponse> ExportPlayer(v1::ExportPlayerRequest request) {
    return Call<v1::ExportPlayerResponse>("/haversack.v1.LootService/ExportPlayer", request);
  }

  // Copies one part of an export in, whole or not at all. Import the player's owner first: what belongs to an
  // owner that stays absent is removed in time.
  Result<v1::ImportPlayerResponse> ImportPlayer(v1::ImportPlayerRequest request) {
    return Call<v1::ImportPlayerResponse>("/haversack.v1.LootService/ImportPlayer", request);
  }

  // Removes all that is stored under a player's or receiver's id. Pending rolls are dropped.
  Result<v1::ErasePlayerResponse> ErasePlayer(v1::ErasePlayerRequest request) {
    return Call<v1::ErasePlayerResponse>("/haversack.v1.LootService/ErasePlayer", request);
  }

  // Ends a roll's doubt: by the receiver's history if that shows its arrival, or else as the caller says.
  Result<v1::SettleRollResponse> SettleRoll(v1::SettleRollRequest request) {
    return Call<v1::SettleRollResponse>("/haversack.v1.LootService/SettleRoll", request);
  }

  // Compares what a table, source or pool has dropped with its odds.
  Result<v1::GetDropRatesResponse> GetDropRates(v1::GetDropRatesRequest request) {
    return Call<v1::GetDropRatesResponse>("/haversack.v1.LootService/GetDropRates", request);
  }

  // Says how the loot service's ledger is doing. With none, it says that.
  Result<v1::GetLootLedgerResponse> GetLootLedger(v1::GetLootLedgerRequest request) {
    return Call<v1::GetLootLedgerResponse>("/haversack.v1.LootService/GetLootLedger", request);
  }

  // Goes on with a database that does not match Redis, and records the gap.
  Result<v1::AdoptLootLedgerResponse> AdoptLootLedger(v1::AdoptLootLedgerRequest request) {
    return Call<v1::AdoptLootLedgerResponse>("/haversack.v1.LootService/AdoptLootLedger", request);
  }
};

}  // namespace haversack
