using System;

namespace Haversack
{
    /// <summary>The connections to both services. Share one across the process; any thread may use it.</summary>
    public sealed class HaversackClient : IDisposable
    {
        private readonly Door _inventoryDoor;
        private readonly Door _lootDoor;

        /// <summary>Connects at the first call. With no options, it reads them from the environment.</summary>
        public HaversackClient(HaversackOptions? options = null)
        {
            Options = options?.Copy() ?? HaversackOptions.FromEnvironment();
            Retrier = new Retrier(Options.Timeout);
            _inventoryDoor = new Door(Options.InventoryUrl, "InventoryService", Options);
            _lootDoor = new Door(Options.LootUrl, "LootService", Options);
            Inventory = new InventoryClient(_inventoryDoor, Retrier);
            Loot = new LootClient(_lootDoor, Retrier);
        }

        public InventoryClient Inventory { get; }

        public LootClient Loot { get; }

        internal HaversackOptions Options { get; }

        internal Retrier Retrier { get; }

        /// <summary>Closes the connections. Calls that are under way are cancelled, and may have taken effect.</summary>
        public void Dispose()
        {
            _inventoryDoor.Dispose();
            _lootDoor.Dispose();
        }
    }
}
