// A game server's part in the sample game: a boss dies, a player loots it, and then tidies the bag.
using System;
using System.Threading.Tasks;
using Haversack;
using Haversack.V1;

try
{
    using var client = new HaversackClient();
    await PlayAsync(client);
    return 0;
}
catch (HaversackException error)
{
    Console.Error.WriteLine($"error: {error.Message} ({error.Reason})");
    return 1;
}

static async Task PlayAsync(HaversackClient client)
{
    string player = await CreateAsync(client, "player"), zone = await CreateAsync(client, "zone");
    using var mirror = new InventoryMirror(client, context: null);
    mirror.Disconnected += (_, lost) => Console.Error.WriteLine($"Resuming the watch: {lost.Error.Message}");
    mirror.ContentsChanged += (_, change) =>
    {
        if (change is { Delta: null, View: { } view })
        {
            Console.Error.WriteLine($"Snapshot at revision {view.Revision}");
        }
    };
    await mirror.FollowAsync(player);
    Console.WriteLine($"{player} enters {zone}");

    var dropped = await client.Loot.DropAsync(new DropRequest
    {
        Zone = zone,
        Origin = new LootOrigin { Source = "barrow_king" },
        Scatter = new Scatter { Origin = new Point { X = 1200, Y = -340 } },
    });
    foreach (var drop in dropped.Drops)
    {
        var pickup = await client.Loot.PickupAsync(
            new PickupRequest { Player = player, Zone = zone, ItemId = drop.Id, Note = "looted the boss" });
        Console.WriteLine($"Picked up {pickup.PickedUp} {drop.Definition}{(pickup.Outcome.Replayed ? " (replayed)" : "")}");
        await mirror.WaitForAsync(pickup.Outcome);
    }

    // AsSeen refuses the transaction unless the item is still as the player saw it.
    Item torch = mirror[player].First("torch")!, scroll = mirror[player].First("homeward_scroll")!;
    var click = Ops.Displace(torch.AsSeen(), scroll.AsSeen(), scroll.Position);
    await mirror.WaitForAsync(await client.Inventory.ApplyAsync(player, click));
    Console.WriteLine("The torch displaced the scroll");

    try
    {
        await client.Inventory.ApplyAsync(player, click);
    }
    catch (OutOfSyncException refusal)
    {
        Console.WriteLine($"A stale click: {refusal.Reason} in operation {refusal.Operation} at revision {refusal.Revision}");
        await mirror.WaitForAsync(player, refusal.Revision);
    }
    Print(mirror[player]);
}

static async Task<string> CreateAsync(HaversackClient client, string template)
{
    // An example should leave nothing behind.
    var request = new CreateInventoryRequest { Owner = $"{template}-{Guid.NewGuid():N}", Template = template, LifetimeSeconds = 3600 };
    await client.Inventory.CreateInventoryAsync(request);
    return request.Owner;
}

static void Print(InventoryView view)
{
    Console.WriteLine($"The mirror at revision {view.Revision}:");
    foreach (var item in view.Items)
    {
        string cell = item.Position.Cell is { } at ? $" at {at.X},{at.Y}" : "";
        Console.WriteLine($"  {item.Count} {view.RulesOf(item).Name} in {item.Position.Container}{cell}");
    }
}
