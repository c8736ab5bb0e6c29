using System;
using Haversack.V1;

namespace Haversack
{
    public class OwnerEventArgs : EventArgs
    {
        public OwnerEventArgs(string owner) => Owner = owner;

        public string Owner { get; }
    }

    public class ItemEventArgs : OwnerEventArgs
    {
        public ItemEventArgs(string owner, Item item) : base(owner) => Item = item;

        /// <summary>The item as it is now, or as it was last seen.</summary>
        public Item Item { get; }
    }

    public sealed class ItemChangedEventArgs : ItemEventArgs
    {
        public ItemChangedEventArgs(string owner, Item item, Item before) : base(owner, item) => Before = before;

        public Item Before { get; }
    }

    public sealed class ContentsChangedEventArgs : OwnerEventArgs
    {
        public ContentsChangedEventArgs(string owner, InventoryView? view, Delta? delta) : base(owner) => (View, Delta) = (view, delta);

        /// <summary>Null when the owner no longer exists.</summary>
        public InventoryView? View { get; }

        /// <summary>Null for a snapshot or a disappearance.</summary>
        public Delta? Delta { get; }
    }

    public sealed class NoRoomEventArgs : OwnerEventArgs
    {
        public NoRoomEventArgs(string owner, RefusedException error) : base(owner) => Error = error;

        public RefusedException Error { get; }
    }

    public sealed class DisconnectedEventArgs : EventArgs
    {
        public DisconnectedEventArgs(HaversackException error) => Error = error;

        /// <summary>An <see cref="UnavailableException"/> passes by itself. A refusal needs someone to act.</summary>
        public HaversackException Error { get; }
    }

    public sealed class CatalogChangedEventArgs : EventArgs
    {
        public CatalogChangedEventArgs(ulong version) => Version = version;

        public ulong Version { get; }
    }
}
