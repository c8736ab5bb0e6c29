using System.Threading;
using System.Threading.Tasks;
using Haversack.V1;

namespace Haversack
{
    /// <summary>The loot service. Its other calls are in Generated/Calls.cs.</summary>
    public sealed partial class LootClient : ServiceClient
    {
        internal LootClient(Door door, Retrier retrier) : base(door, retrier)
        {
        }

        /// <summary>Moves a whole drop from a zone to a player.</summary>
        public Task<PickupResponse> PickupAsync(string player, string zone, Item drop, CancellationToken cancellationToken = default) =>
            PickupAsync(new PickupRequest { Player = player, Zone = zone, ItemId = drop.Id }, cancellationToken);
    }
}
