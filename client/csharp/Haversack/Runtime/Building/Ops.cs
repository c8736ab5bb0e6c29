using System.Collections.Generic;
using System.Linq;
using Haversack.V1;

namespace Haversack
{
    /// <summary>
    /// Builds operations, whose rules are in operations.proto. For a field that has no parameter here, pass the operation's
    /// own message, such as an <see cref="UpdateOperation"/>: each converts to an <see cref="Operation"/>.
    /// </summary>
    public static class Ops
    {
        /// <summary>Creates items: into matching stacks first, then free places.</summary>
        public static Operation Add(string definition, long count = 1, Destination? to = null) =>
            Add(new NewItem { Definition = definition, Count = count }, to);

        public static Operation Add(NewItem item, Destination? to = null) => Add(new[] { item }, to);

        public static Operation Add(IEnumerable<NewItem> items, Destination? to = null) =>
            new AddOperation { Items = { items }, To = to };

        /// <summary>Destroys items. What is inside them is destroyed too, or spills into overflow, only if that is asked.</summary>
        public static Operation Remove(Lot lot, bool withContents = false, bool spill = false) =>
            new RemoveOperation { Lot = lot, WithContents = withContents, Spill = spill };

        /// <summary>Moves a whole stack to a free position, or to a container's first free place.</summary>
        public static Operation Place(ItemRef item, Position to) => new PlaceOperation { Item = item, To = to };

        /// <summary>Trades two items' positions. Both must fit.</summary>
        public static Operation Swap(ItemRef first, ItemRef second) => new SwapOperation { First = first, Second = second };

        /// <summary>Puts an item down on another, which goes to where the first was, or to a free place there.</summary>
        public static Operation Displace(ItemRef held, ItemRef occupant, Position to) =>
            new DisplaceOperation { Held = held, Occupant = occupant, To = to };

        /// <summary>Moves as much of one stack into another as fits.</summary>
        public static Operation Merge(ItemRef source, ItemRef target, long? atMost = null) =>
            atMost is { } most
                ? new MergeOperation { Source = source, Target = target, AtMost = most }
                : new MergeOperation { Source = source, Target = target };

        /// <summary>Takes part of a stack off as a new one.</summary>
        public static Operation Split(ItemRef item, long count, Position? to = null) =>
            new SplitOperation { Item = item, Count = count, To = to };

        /// <summary>Moves a lot between the owner's containers, stacking as it lands.</summary>
        public static Operation Transfer(Lot lot, Destination? to = null) => new TransferOperation { Lots = { lot }, To = to };

        /// <summary>Merges a container's stacks and repacks it, large items first.</summary>
        public static Operation Sort(string container) => new SortOperation { Container = container };

        /// <summary>Sets an attribute of a whole stack.</summary>
        public static Operation Set(ItemRef item, string attribute, AttributeValue value) =>
            new UpdateOperation { Item = item, Set = { [attribute] = value } };

        public static Operation Unset(ItemRef item, params string[] attributes) =>
            new UpdateOperation { Item = item, Unset = { attributes } };

        /// <summary>Adds to a numeric attribute, and refuses a result outside the bounds.</summary>
        public static Operation Increment(ItemRef item, string attribute, AttributeValue by, double? atLeast = null, double? atMost = null)
        {
            var step = new Increment { Attribute = attribute, By = by };
            if (atLeast is { } least)
            {
                step.AtLeast = least;
            }
            if (atMost is { } most)
            {
                step.AtMost = most;
            }
            return new UpdateOperation { Item = item, Increments = { step } };
        }

        /// <summary>Wears an item, evicting whatever is in its way. In another item's container, it attaches a part.</summary>
        public static Operation Equip(ItemRef item, string slot = "", string container = "", Destination? evictTo = null) =>
            new EquipOperation { Item = item, Slot = slot, Container = container, EvictTo = evictTo };

        /// <summary>Takes a worn item or a part off. With no item, it puts away what is active in the hotbar.</summary>
        public static Operation Unequip(ItemRef? item = null, Destination? to = null) => new UnequipOperation { Item = item, To = to };

        /// <summary>Activates a hotbar slot, or none.</summary>
        public static Operation Select(int? index, string hotbar = "") =>
            index is { } slot ? new SelectOperation { Container = hotbar, Index = slot } : new SelectOperation { Container = hotbar };

        /// <summary>Activates the next hotbar slot with something to hold.</summary>
        public static Operation Cycle(bool backwards = false, string hotbar = "") =>
            new CycleOperation { Container = hotbar, Backwards = backwards };

        /// <summary>Gives to the transaction's counterparty.</summary>
        public static Operation Give(Lot lot, Destination? to = null, Authority authority = default) =>
            new ExchangeOperation { Give = { lot }, GiveTo = to, Authority = authority };

        /// <summary>Takes from the transaction's counterparty.</summary>
        public static Operation Take(Lot lot, Destination? to = null, Authority authority = default, Reach? reach = null) =>
            new ExchangeOperation { Take = { lot }, TakeTo = to, Authority = authority, Reach = reach };

        /// <summary>An exchange that both owners have agreed to.</summary>
        public static Operation Trade(IEnumerable<Lot> give, IEnumerable<Lot> take) =>
            new ExchangeOperation { Give = { give }, Take = { take }, Authority = Authority.Agreed };

        /// <summary>Buys from the counterparty, and refuses another total than the one expected.</summary>
        public static Operation Buy(Lot lot, long? expectedPrice = null, Destination? to = null) =>
            expectedPrice is { } price ? new BuyOperation { Lot = lot, To = to, ExpectedPrice = price } : new BuyOperation { Lot = lot, To = to };

        /// <summary>Sells to the counterparty. The destination is for the proceeds.</summary>
        public static Operation Sell(Lot lot, long? expectedPrice = null, Destination? to = null) =>
            expectedPrice is { } price ? new SellOperation { Lot = lot, To = to, ExpectedPrice = price } : new SellOperation { Lot = lot, To = to };

        /// <summary>Acts on one of the five Event.Inventory tags.</summary>
        public static Operation Event(string tag, ItemRef? item = null, Destination? dropTo = null, Reach? reach = null) =>
            new EventOperation { Tag = tag, Item = item, DropTo = dropTo, Reach = reach };

        /// <summary>Follows a recipe. It uses the named inputs before any that a search finds.</summary>
        public static Operation Craft(string recipe, long times = 1, Destination? to = null, IEnumerable<ItemRef>? inputs = null) =>
            new CraftOperation { Recipe = recipe, Times = times, To = to, Inputs = { inputs ?? Enumerable.Empty<ItemRef>() } };

        /// <summary>Clears the unseen badge of some items, or of all.</summary>
        public static Operation MarkSeen(params Lot[] lots) => new MarkSeenOperation { Lots = { lots } };

        /// <summary>Refuses the transaction unless the owner holds this.</summary>
        public static Operation Expect(Lot lot) => new ExpectOperation { Holds = lot };

        /// <summary>Refuses the transaction if the owner holds this.</summary>
        public static Operation ExpectNo(Lot lot) => new ExpectOperation { Lacks = lot };

        /// <summary>Gives one owner another container, such as a stash tab.</summary>
        public static Operation AddContainer(string container, ContainerSpec spec) =>
            new ConfigureOperation { AddContainer = new NewContainer { Id = container, Spec = spec } };

        /// <summary>Removes an empty container that <see cref="AddContainer"/> made.</summary>
        public static Operation RemoveContainer(string container) => new ConfigureOperation { RemoveContainer = container };

        /// <summary>Changes the size of one owner's grid.</summary>
        public static Operation Resize(string container, int width, int height, NoRoomPolicy onNoRoom = default) =>
            new ConfigureOperation { Resize = new Resize { Container = container, Width = width, Height = height, OnNoRoom = onNoRoom } };

        /// <summary>Changes which other owners may use a container.</summary>
        public static Operation SetAccess(string container, AccessChange? deposit = null, AccessChange? withdraw = null) =>
            new ConfigureOperation { Access = new SetAccess { Container = container, Deposit = deposit, Withdraw = withdraw } };

        /// <summary>Makes the owner last this long from now. Zero means for ever.</summary>
        public static Operation SetLifetime(System.TimeSpan lifetime) => new ConfigureOperation { LifetimeSeconds = lifetime.TotalSeconds };

        /// <summary>Lets nothing enter or leave the owner, but by the server's own act.</summary>
        public static Operation Freeze(string reason) => new ConfigureOperation { Freeze = reason };

        public static Operation Unfreeze() => new ConfigureOperation { Unfreeze = true };

        /// <summary>Takes the owner over. Pass the result's claim with later transactions.</summary>
        public static Operation Claim() => new ClaimOperation();
    }
}
