// Generated from the protos by `make generate`. Do not edit.
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Haversack.V1;

namespace Haversack
{
    public sealed partial class InventoryClient
    {
        /// <summary>Makes an owner from a template. If it exists with that template, returns it unchanged.</summary>
        public Task<CreateInventoryResponse> CreateInventoryAsync(CreateInventoryRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("CreateInventory", request, CreateInventoryResponse.Parser, cancellationToken);

        /// <summary>Reads an owner whole, in one message of up to 8 MiB.</summary>
        public Task<GetInventoryResponse> GetInventoryAsync(GetInventoryRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetInventory", request, GetInventoryResponse.Parser, cancellationToken);

        /// <summary>Destroys an owner with its items and once keys, unless it is frozen. An absent owner is no
        /// error.</summary>
        public Task<DeleteInventoryResponse> DeleteInventoryAsync(DeleteInventoryRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("DeleteInventory", request, DeleteInventoryResponse.Parser, cancellationToken);

        /// <summary>Tells when an owner was created and when it ends, or ended. It reads no items.</summary>
        public Task<GetLifeResponse> GetLifeAsync(GetLifeRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetLife", request, GetLifeResponse.Parser, cancellationToken);

        /// <summary>Pages through owner ids.</summary>
        public Task<ListOwnersResponse> ListOwnersAsync(ListOwnersRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ListOwners", request, ListOwnersResponse.Parser, cancellationToken);

        /// <summary>Finds owners by a part of their id, whatever its letter case. It asks the ledger, so it may lack the
        /// newest.</summary>
        public Task<FindOwnersResponse> FindOwnersAsync(FindOwnersRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("FindOwners", request, FindOwnersResponse.Parser, cancellationToken);

        /// <summary>Runs independent transactions, in no promised order, and answers each.</summary>
        public Task<IReadOnlyList<Result<Outcome>>> BatchApplyAsync(
            IEnumerable<Transaction> transactions, CancellationToken cancellationToken = default) =>
            BatchAsync(
                "BatchApply",
                transactions,
                group => new BatchApplyRequest { Transactions = { group } },
                BatchApplyResponse.Parser,
                response => response.Results.Select(each => Result<Outcome>.Of(each.Outcome, each.Refusal)),
                cancellationToken);

        /// <summary>Reads a version of the catalog.</summary>
        public Task<GetCatalogResponse> GetCatalogAsync(GetCatalogRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetCatalog", request, GetCatalogResponse.Parser, cancellationToken);

        /// <summary>Stores a new version of the catalog. Owners are fitted to it when next touched.</summary>
        public Task<PublishCatalogResponse> PublishCatalogAsync(PublishCatalogRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("PublishCatalog", request, PublishCatalogResponse.Parser, cancellationToken);

        /// <summary>Streams who published each version of the catalog, when and why, and may go on with new
        /// ones.</summary>
        public IAsyncEnumerable<ReadCatalogVersionsResponse> ReadCatalogVersionsAsync(ReadCatalogVersionsRequest request, CancellationToken cancellationToken = default) =>
            FeedAsync("ReadCatalogVersions", request, ReadCatalogVersionsResponse.Parser, cancellationToken);

        /// <summary>Pages through what an owner has gained, lost and changed, newest first. It outlives the
        /// owner.</summary>
        public Task<ListHistoryResponse> ListHistoryAsync(ListHistoryRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ListHistory", request, ListHistoryResponse.Parser, cancellationToken);

        /// <summary>Streams the ledger in order: every owner's history, erasures and publishes.</summary>
        public IAsyncEnumerable<ReadFeedResponse> ReadFeedAsync(ReadFeedRequest request, CancellationToken cancellationToken = default) =>
            FeedAsync("ReadFeed", request, ReadFeedResponse.Parser, cancellationToken);

        /// <summary>Tells who holds an item, and where its history starts, from its id alone.</summary>
        public Task<FindItemResponse> FindItemAsync(FindItemRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("FindItem", request, FindItemResponse.Parser, cancellationToken);

        /// <summary>Lists the owners that hold the most of a definition.</summary>
        public Task<ListHoldersResponse> ListHoldersAsync(ListHoldersRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ListHolders", request, ListHoldersResponse.Parser, cancellationToken);

        /// <summary>Pages through each definition's sources, sinks and supply, by day.</summary>
        public Task<GetEconomyResponse> GetEconomyAsync(GetEconomyRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetEconomy", request, GetEconomyResponse.Parser, cancellationToken);

        /// <summary>Tells which owners and entries make up one day's sources or sinks of a definition.</summary>
        public Task<GetEconomyEventsResponse> GetEconomyEventsAsync(GetEconomyEventsRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetEconomyEvents", request, GetEconomyEventsResponse.Parser, cancellationToken);

        /// <summary>Tells how the inventory's ledger is doing.</summary>
        public Task<GetLedgerResponse> GetLedgerAsync(GetLedgerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetLedger", request, GetLedgerResponse.Parser, cancellationToken);

        /// <summary>Goes on with a database that does not match Redis, and records the gap. Otherwise it does
        /// nothing.</summary>
        public Task<AdoptLedgerResponse> AdoptLedgerAsync(AdoptLedgerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("AdoptLedger", request, AdoptLedgerResponse.Parser, cancellationToken);

        /// <summary>Pages through what does not balance in the ledger as a whole.</summary>
        public Task<AuditLedgerResponse> AuditLedgerAsync(AuditLedgerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("AuditLedger", request, AuditLedgerResponse.Parser, cancellationToken);

        /// <summary>Checks one owner's stored data against itself and the ledger, as it is at one moment.</summary>
        public Task<AuditOwnerResponse> AuditOwnerAsync(AuditOwnerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("AuditOwner", request, AuditOwnerResponse.Parser, cancellationToken);

        /// <summary>Makes a cut that no exchange straddles, and keeps every owner as it was then. Play goes on.</summary>
        public Task<BeginExportResponse> BeginExportAsync(BeginExportRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("BeginExport", request, BeginExportResponse.Parser, cancellationToken);

        /// <summary>Keeps an export for longer. One that is not renewed lapses, and frees what it kept.</summary>
        public Task<RenewExportResponse> RenewExportAsync(RenewExportRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("RenewExport", request, RenewExportResponse.Parser, cancellationToken);

        /// <summary>Pages through an export's owners, and the rolls that were delivered after its cut.</summary>
        public Task<ListExportResponse> ListExportAsync(ListExportRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ListExport", request, ListExportResponse.Parser, cancellationToken);

        /// <summary>Frees what an export kept. One that has ended or lapsed is no error.</summary>
        public Task<EndExportResponse> EndExportAsync(EndExportRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("EndExport", request, EndExportResponse.Parser, cancellationToken);

        /// <summary>Copies one owner out, as it is now or was at an export's cut, once keys included.</summary>
        public Task<ExportOwnerResponse> ExportOwnerAsync(ExportOwnerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ExportOwner", request, ExportOwnerResponse.Parser, cancellationToken);

        /// <summary>Tells with whom an owner has traded since a copy was made. It changes nothing.</summary>
        public Task<CheckRollbackResponse> CheckRollbackAsync(CheckRollbackRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("CheckRollback", request, CheckRollbackResponse.Parser, cancellationToken);

        /// <summary>Copies an exported owner in, whole or not at all.</summary>
        public Task<ImportOwnerResponse> ImportOwnerAsync(ImportOwnerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ImportOwner", request, ImportOwnerResponse.Parser, cancellationToken);

        /// <summary>Destroys an owner and its history. Only a record of the erasure stays, on the feed.</summary>
        public Task<EraseOwnerResponse> EraseOwnerAsync(EraseOwnerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("EraseOwner", request, EraseOwnerResponse.Parser, cancellationToken);
    }

    public sealed partial class LootClient
    {
        /// <summary>Rolls without any effect: nothing is delivered or logged, and no pity moves.</summary>
        public Task<RollResponse> RollAsync(RollRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("Roll", request, RollResponse.Parser, cancellationToken);

        /// <summary>Rolls, and scatters the result on a zone's ground.</summary>
        public Task<DropResponse> DropAsync(DropRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("Drop", request, DropResponse.Parser, cancellationToken);

        /// <summary>Runs independent drops and answers each.</summary>
        public Task<IReadOnlyList<Result<DropResponse>>> BatchDropAsync(
            IEnumerable<DropRequest> drops, CancellationToken cancellationToken = default) =>
            BatchAsync(
                "BatchDrop",
                drops,
                group => new BatchDropRequest { Drops = { group } },
                BatchDropResponse.Parser,
                response => response.Results.Select(each => Result<DropResponse>.Of(each.Drop, each.Refusal)),
                cancellationToken);

        /// <summary>Scatters named items on a zone's ground.</summary>
        public Task<SpawnResponse> SpawnAsync(SpawnRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("Spawn", request, SpawnResponse.Parser, cancellationToken);

        /// <summary>Moves a drop from a zone to a player. A drop that is gone gives ITEM_NOT_FOUND.</summary>
        public Task<PickupResponse> PickupAsync(PickupRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("Pickup", request, PickupResponse.Parser, cancellationToken);

        /// <summary>Runs independent pickups, in no promised order, and answers each.</summary>
        public Task<IReadOnlyList<Result<PickupResponse>>> BatchPickupAsync(
            IEnumerable<PickupRequest> pickups, CancellationToken cancellationToken = default) =>
            BatchAsync(
                "BatchPickup",
                pickups,
                group => new BatchPickupRequest { Pickups = { group } },
                BatchPickupResponse.Parser,
                response => response.Results.Select(each => Result<PickupResponse>.Of(each.Pickup, each.Refusal)),
                cancellationToken);

        /// <summary>Rolls straight into an owner, or onto one of its items, for a price. What does not fit goes to
        /// overflow.</summary>
        public Task<GrantResponse> GrantAsync(GrantRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("Grant", request, GrantResponse.Parser, cancellationToken);

        /// <summary>Computes each item's chance and mean count, in the long run or for one player's next draw.</summary>
        public Task<GetOddsResponse> GetOddsAsync(GetOddsRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetOdds", request, GetOddsResponse.Parser, cancellationToken);

        /// <summary>Pages through a player's or a zone's roll log, newest first.</summary>
        public Task<ListRollsResponse> ListRollsAsync(ListRollsRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ListRolls", request, ListRollsResponse.Parser, cancellationToken);

        /// <summary>Reads one logged roll.</summary>
        public Task<GetRollResponse> GetRollAsync(GetRollRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetRoll", request, GetRollResponse.Parser, cancellationToken);

        /// <summary>Reads a player's counters: pity, limits and boxes.</summary>
        public Task<GetPityResponse> GetPityAsync(GetPityRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetPity", request, GetPityResponse.Parser, cancellationToken);

        /// <summary>Changes some of a player's counters.</summary>
        public Task<SetPityResponse> SetPityAsync(SetPityRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("SetPity", request, SetPityResponse.Parser, cancellationToken);

        /// <summary>Pages through the SetPity calls and renames of counters that the ledger has of a player, newest
        /// first.</summary>
        public Task<ListPityChangesResponse> ListPityChangesAsync(ListPityChangesRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ListPityChanges", request, ListPityChangesResponse.Parser, cancellationToken);

        /// <summary>Reads a version of the tables.</summary>
        public Task<GetTablesResponse> GetTablesAsync(GetTablesRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetTables", request, GetTablesResponse.Parser, cancellationToken);

        /// <summary>Stores a new version of the tables, after checking it against the catalog.</summary>
        public Task<PublishTablesResponse> PublishTablesAsync(PublishTablesRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("PublishTables", request, PublishTablesResponse.Parser, cancellationToken);

        /// <summary>Streams who published each version of the tables, when and why, and may go on with new
        /// ones.</summary>
        public IAsyncEnumerable<ReadTablesVersionsResponse> ReadTablesVersionsAsync(ReadTablesVersionsRequest request, CancellationToken cancellationToken = default) =>
            FeedAsync("ReadTablesVersions", request, ReadTablesVersionsResponse.Parser, cancellationToken);

        /// <summary>Pages through the ids that have anything to export here: players, and receivers such as
        /// zones.</summary>
        public Task<ListPlayersResponse> ListPlayersAsync(ListPlayersRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ListPlayers", request, ListPlayersResponse.Parser, cancellationToken);

        /// <summary>Pages through the rolls that need a person: those stuck pending, and those in doubt.</summary>
        public Task<AuditRollsResponse> AuditRollsAsync(AuditRollsRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("AuditRolls", request, AuditRollsResponse.Parser, cancellationToken);

        /// <summary>Copies a player or receiver out: pity, recent and pending rolls, and the first request of each once
        /// key that is still replayed. The keys themselves go with the owner's export.</summary>
        public Task<ExportPlayerResponse> ExportPlayerAsync(ExportPlayerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ExportPlayer", request, ExportPlayerResponse.Parser, cancellationToken);

        /// <summary>Copies one part of an export in, whole or not at all. Import the player's owner first: what belongs
        /// to an owner that stays absent is removed in time.</summary>
        public Task<ImportPlayerResponse> ImportPlayerAsync(ImportPlayerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ImportPlayer", request, ImportPlayerResponse.Parser, cancellationToken);

        /// <summary>Removes all that is stored under a player's or receiver's id. Pending rolls are dropped.</summary>
        public Task<ErasePlayerResponse> ErasePlayerAsync(ErasePlayerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("ErasePlayer", request, ErasePlayerResponse.Parser, cancellationToken);

        /// <summary>Ends a roll's doubt: by the receiver's history if that shows its arrival, or else as the caller
        /// says.</summary>
        public Task<SettleRollResponse> SettleRollAsync(SettleRollRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("SettleRoll", request, SettleRollResponse.Parser, cancellationToken);

        /// <summary>Streams the loot service's ledger in order. It needs a ledger, as do the calls below.</summary>
        public IAsyncEnumerable<ReadRollFeedResponse> ReadRollFeedAsync(ReadRollFeedRequest request, CancellationToken cancellationToken = default) =>
            FeedAsync("ReadRollFeed", request, ReadRollFeedResponse.Parser, cancellationToken);

        /// <summary>Compares what a table, source or pool has dropped with its odds.</summary>
        public Task<GetDropRatesResponse> GetDropRatesAsync(GetDropRatesRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetDropRates", request, GetDropRatesResponse.Parser, cancellationToken);

        /// <summary>Says how the loot service's ledger is doing. With none, it says that.</summary>
        public Task<GetLootLedgerResponse> GetLootLedgerAsync(GetLootLedgerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("GetLootLedger", request, GetLootLedgerResponse.Parser, cancellationToken);

        /// <summary>Goes on with a database that does not match Redis, and records the gap.</summary>
        public Task<AdoptLootLedgerResponse> AdoptLootLedgerAsync(AdoptLootLedgerRequest request, CancellationToken cancellationToken = default) =>
            CallAsync("AdoptLootLedger", request, AdoptLootLedgerResponse.Parser, cancellationToken);
    }
}
