// Generated from the protos by `make generate`. Do not edit.

namespace Haversack.V1
{
    partial class DeleteInventoryRequest : IRepeatable
    {
        string IRepeatable.Scope => Owner;
    }

    partial class Transaction : IRepeatable
    {
        string IRepeatable.Scope => Owner;
    }

    partial class PublishCatalogRequest : IRepeatable
    {
        string IRepeatable.Scope => "";
    }

    partial class BeginExportRequest : IRepeatable
    {
        string IRepeatable.Scope => "";
    }

    partial class ImportOwnerRequest : IRepeatable
    {
        string IRepeatable.Scope => "";
    }

    partial class UploadOwnerRequest : IRepeatable
    {
        string IRepeatable.Scope => "";
    }

    partial class EraseOwnerRequest : IRepeatable
    {
        string IRepeatable.Scope => Owner;
    }

    partial class DropRequest : IRepeatable
    {
        string IRepeatable.Scope => Zone;
    }

    partial class SpawnRequest : IRepeatable
    {
        string IRepeatable.Scope => Zone;
    }

    partial class PickupRequest : IRepeatable
    {
        string IRepeatable.Scope => Player;
    }

    partial class GrantRequest : IRepeatable
    {
        string IRepeatable.Scope => Owner;
    }

    partial class SetPityRequest : IRepeatable
    {
        string IRepeatable.Scope => Player;
    }

    partial class PublishTablesRequest : IRepeatable
    {
        string IRepeatable.Scope => "";
    }

    partial class ImportPlayerRequest : IRepeatable
    {
        string IRepeatable.Scope => "";
    }

    partial class ErasePlayerRequest : IRepeatable
    {
        string IRepeatable.Scope => Player;
    }

    partial class ReadCatalogVersionsRequest : IFeedRequest { }

    partial class ReadCatalogVersionsResponse : IFeedResponse { }

    partial class ReadFeedRequest : IFeedRequest { }

    partial class ReadFeedResponse : IFeedResponse { }

    partial class ReadTablesVersionsRequest : IFeedRequest { }

    partial class ReadTablesVersionsResponse : IFeedResponse { }

    partial class ReadRollFeedRequest : IFeedRequest { }

    partial class ReadRollFeedResponse : IFeedResponse { }

    partial class Operation
    {
        public static implicit operator Operation(AddOperation value) => new() { Add = value };

        public static implicit operator Operation(RemoveOperation value) => new() { Remove = value };

        public static implicit operator Operation(PlaceOperation value) => new() { Place = value };

        public static implicit operator Operation(SwapOperation value) => new() { Swap = value };

        public static implicit operator Operation(DisplaceOperation value) => new() { Displace = value };

        public static implicit operator Operation(MergeOperation value) => new() { Merge = value };

        public static implicit operator Operation(SplitOperation value) => new() { Split = value };

        public static implicit operator Operation(ExpectOperation value) => new() { Expect = value };

        public static implicit operator Operation(ExchangeOperation value) => new() { Exchange = value };

        public static implicit operator Operation(TransferOperation value) => new() { Transfer = value };

        public static implicit operator Operation(SortOperation value) => new() { Sort = value };

        public static implicit operator Operation(UpdateOperation value) => new() { Update = value };

        public static implicit operator Operation(EquipOperation value) => new() { Equip = value };

        public static implicit operator Operation(UnequipOperation value) => new() { Unequip = value };

        public static implicit operator Operation(SelectOperation value) => new() { Select = value };

        public static implicit operator Operation(CycleOperation value) => new() { Cycle = value };

        public static implicit operator Operation(BuyOperation value) => new() { Buy = value };

        public static implicit operator Operation(SellOperation value) => new() { Sell = value };

        public static implicit operator Operation(EventOperation value) => new() { Event = value };

        public static implicit operator Operation(CraftOperation value) => new() { Craft = value };

        public static implicit operator Operation(MarkSeenOperation value) => new() { MarkSeen = value };

        public static implicit operator Operation(ConfigureOperation value) => new() { Configure = value };

        public static implicit operator Operation(ClaimOperation value) => new() { Claim = value };
    }
}
