// Short ways to make the messages that operations are built from.
namespace Haversack.V1
{
    public sealed partial class Position
    {
        /// <summary>A container's first free place.</summary>
        public static implicit operator Position(string container) => new() { Container = container };

        /// <summary>A place in a grid. The rotation counts clockwise quarter turns.</summary>
        public static Position InGrid(string container, int x, int y, int rotation = 0) =>
            new() { Container = container, Cell = new Cell { X = x, Y = y, Rotation = rotation } };

        public static Position InSlot(string equipment, string slot) => new() { Container = equipment, Slot = slot };

        public static Position InSlot(string hotbar, int index) => new() { Container = hotbar, Index = index };

        public static Position OnGround(string container, double x, double y, double z = 0, double yaw = 0) =>
            new() { Container = container, Point = new Point { X = x, Y = y, Z = z, Yaw = yaw } };
    }

    public sealed partial class Destination
    {
        public static implicit operator Destination(string container) => In(container);

        public static implicit operator Destination(Position position) => new() { At = position };

        /// <summary>Containers in order of preference. None means the owner's defaults.</summary>
        public static Destination In(params string[] containers) => new() { Containers = { containers } };

        /// <summary>A copy under which what does not fit goes to overflow.</summary>
        public Destination OrOverflow() => new(this) { OnNoRoom = NoRoomPolicy.Overflow };

        /// <summary>A copy under which what does not fit stays where it was.</summary>
        public Destination OrLeave() => new(this) { OnNoRoom = NoRoomPolicy.Partial };
    }

    public sealed partial class Item
    {
        /// <summary>This item, provided that it still has this position and count.</summary>
        public ItemRef AsSeen() => new() { Id = Id, ExpectedPosition = Position, ExpectedCount = Count };

        /// <summary>This item, provided that nothing about it, or inside it, has changed.</summary>
        public ItemRef Unchanged() => new() { Id = Id, ExpectedRevision = Revision };
    }

    public sealed partial class ItemRef
    {
        public static implicit operator ItemRef(string id) => new() { Id = id };

        public static implicit operator ItemRef(Item item) => new() { Id = item.Id };

        /// <summary>The last stack that an earlier operation of the same transaction landed.</summary>
        public static ItemRef ResultOf(int operation) => new() { MadeBy = checked((uint)operation) };

        /// <summary>What is in hand in a hotbar, by default the owner's first.</summary>
        public static ItemRef Active(string hotbar = "") => new() { ActiveIn = hotbar };

        /// <summary>What is in an equipment or hotbar slot.</summary>
        public static ItemRef At(Position slot) => new() { InSlot = slot };

        /// <summary>The id of one of the item's containers, by its name.</summary>
        public string Inside(string name = "contents") => ItemCase switch
        {
            ItemOneofCase.Id => "@" + Id,
            ItemOneofCase.MadeBy => "@#" + MadeBy,
            _ => throw new System.InvalidOperationException("Name the item by its id, or as the result of an operation"),
        } + (name == "contents" ? "" : "/" + name);
    }

    public sealed partial class Lot
    {
        public static implicit operator Lot(ItemRef item) => new() { Item = item };

        public static implicit operator Lot(Item item) => new() { Item = item };

        /// <summary>Part of one stack.</summary>
        public static Lot PartOf(ItemRef item, long count) => new() { Item = item, Count = count };

        /// <summary>Exactly so many of a definition, or all there are.</summary>
        public static Lot Of(string definition, long? count = null) => new Lot { Definition = definition }.Counting(count);

        /// <summary>Exactly so many of whatever has a tag, or all there are.</summary>
        public static Lot Tagged(string tag, long? count = null) => new Lot { Tag = tag }.Counting(count);

        public static Lot EverythingIn(string container) => new() { Container = container };

        /// <summary>A copy that searches only these containers.</summary>
        public Lot Within(params string[] containers) => new(this) { Containers = { containers } };

        private Lot Counting(long? count) => count is { } exactly ? new(this) { Count = exactly } : this;
    }

    public sealed partial class AttributeValue
    {
        public static implicit operator AttributeValue(long value) => new() { Integer = value };

        public static implicit operator AttributeValue(double value) => new() { Number = value };

        public static implicit operator AttributeValue(string value) => new() { Text = value };

        public static implicit operator AttributeValue(bool value) => new() { Flag = value };
    }
}
