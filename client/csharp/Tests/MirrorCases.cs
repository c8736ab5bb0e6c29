using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Haversack.V1;
using static Haversack.Tests.Harness;

namespace Haversack.Tests
{
    internal static class MirrorCases
    {
        public static async Task EventsComeInOrderOnTheThreadThatTicks()
        {
            using var client = Connect();
            string chest = await NewOwnerAsync(client, "chest");
            using var game = new Game(client);
            game.TickUntil(game.Mirror.FollowAsync(chest));
            game.Expect("contents");

            await client.Inventory.ApplyAsync(chest, Ops.Add("gold", 5));
            await client.Inventory.ApplyAsync(chest, Ops.Add("gold", 2));
            var last = await client.Inventory.ApplyAsync(chest, Ops.Remove(Lot.Of("gold")));
            Equal(1UL, game.Mirror[chest].Revision);
            game.TickUntil(game.Mirror.WaitForAsync(last));
            game.Expect("added gold", "contents", "changed 5 to 7", "contents", "removed gold", "contents");

            await ThrowsAsync<NoRoomException>(() => client.Inventory.ApplyAsync(chest, Ops.Add("torch", 99)));
            game.Expect("no room");

            await client.Inventory.DeleteInventoryAsync(new DeleteInventoryRequest { Owner = chest });
            game.Expect("gone");
            Equal(null, game.Mirror.Find(chest));
        }

        public static async Task ADryRunFiresNoEvent()
        {
            using var client = Connect();
            string chest = await NewOwnerAsync(client, "chest");
            using var game = new Game(client);
            game.TickUntil(game.Mirror.FollowAsync(chest));
            game.Expect("contents");

            var question = new Transaction { Owner = chest, DryRun = true, Operations = { Ops.Add("torch", 99) } };
            await ThrowsAsync<NoRoomException>(() => client.Inventory.ApplyAsync(question));
            await client.Inventory.ApplyAsync(chest, Ops.Add("gold"));
            game.Expect("added gold", "contents");
        }

        public static async Task WhatARestartHidComesBeforeReconnected()
        {
            using var client = Connect();
            string chest = await NewOwnerAsync(client, "chest");
            using var game = new Game(client);
            game.TickUntil(game.Mirror.FollowAsync(chest));
            game.Expect("contents");
            Ask("kill");
            game.Expect("disconnected");
            Equal((false, 1UL), (game.Mirror.IsLive, game.Mirror[chest].Revision));
            Ask($"give gold to {chest}");
            Ask("start");
            game.Expect("added gold", "contents", "reconnected");
            Equal(true, game.Mirror.IsLive);
        }

        public static async Task AHandlerThatThrowsStopsNothing()
        {
            using var client = Connect();
            string chest = await NewOwnerAsync(client, "chest");
            using var game = new Game(client);
            var thrown = new List<string>();
            game.Mirror.OnHandlerError = error => thrown.Add(error.Message);
            game.Mirror.ItemAdded += (_, _) => throw new InvalidOperationException("oops");
            game.TickUntil(game.Mirror.FollowAsync(chest));
            await client.Inventory.ApplyAsync(chest, Ops.Add("gold"), Ops.Add("torch"));
            game.Expect("contents", "added gold", "added torch", "contents");
            Same(thrown, "oops", "oops");
        }

        public static async Task ItEqualsTheServiceWhileOwnersComeAndGo()
        {
            using var client = Connect(options => options.Coalesce = true);
            var players = await Task.WhenAll(Enumerable.Range(0, 8).Select(_ => NewOwnerAsync(client)));
            using var mirror = new InventoryMirror(client, null);
            var revisions = new List<ulong>();
            mirror.ContentsChanged += (_, change) => revisions.AddRange(change.Owner == players[0] ? new[] { change.View!.Revision } : Array.Empty<ulong>());
            await mirror.FollowAsync(players[0]);
            foreach (string visitor in players.Skip(1))
            {
                var paying = Task.WhenAll(Enumerable.Range(0, 5).SelectMany(_ => players).Select(each => client.Inventory.ApplyAsync(Wages(each))));
                await mirror.FollowAsync(visitor);
                mirror.Unfollow(players[1]);
                await paying;
            }
            Equal(null, mirror.Find(players[1]));
            foreach (string player in players.Where(each => each != players[1]))
            {
                await mirror.WaitForAsync(player, 36);
                Equal((await client.Inventory.ReadInventoryAsync(player)).ToSnapshot(), mirror[player].ToSnapshot());
            }
            await mirror.WaitUntilAsync(() => revisions.Count >= 36);
            Same(revisions, Enumerable.Range(1, 36).Select(each => (ulong)each).ToArray());
            mirror.Dispose();
            await ThrowsAsync<ObjectDisposedException>(() => mirror.FollowAsync(players[0]));
        }

        /// <summary>A server with a loop of its own, which notes each event.</summary>
        private sealed class Game : IDisposable
        {
            private readonly TickContext _ticks = new();
            private readonly List<string> _heard = new();
            private Thread? _ticking;

            public Game(HaversackClient client)
            {
                Mirror = new InventoryMirror(client, _ticks);
                Mirror.ItemAdded += (_, each) => Hear($"added {each.Item.Definition}");
                Mirror.ItemRemoved += (_, each) => Hear($"removed {each.Item.Definition}");
                Mirror.ItemChanged += (_, each) => Hear($"changed {each.Before.Count} to {each.Item.Count}");
                Mirror.ContentsChanged += (_, each) => Hear(each.View is null ? "gone" : "contents");
                Mirror.NoRoom += (_, _) => Hear("no room");
                Mirror.Disconnected += (_, _) => Hear("disconnected");
                Mirror.Reconnected += (_, _) => Hear("reconnected");
            }

            public InventoryMirror Mirror { get; }

            public void TickUntil(Task task)
            {
                TickUntil(() => task.IsCompleted);
                task.Wait();
            }

            public void Expect(params string[] events)
            {
                TickUntil(() => _heard.Count >= events.Length);
                Same(_heard, events);
                _heard.Clear();
            }

            public void Dispose() => Mirror.Dispose();

            private void TickUntil(Func<bool> condition)
            {
                _ticking = Thread.CurrentThread;
                SpinWait.SpinUntil(() =>
                {
                    _ticks.RunPending();
                    return condition();
                }, TimeSpan.FromSeconds(30));
                _ticking = null;
            }

            private void Hear(string what) => _heard.Add(Thread.CurrentThread == _ticking ? what : $"{what} on another thread");
        }
    }
}
