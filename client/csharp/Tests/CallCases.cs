using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Haversack.V1;
using static Haversack.Tests.Harness;

namespace Haversack.Tests
{
    internal static class CallCases
    {
        public static async Task ARefusalHasItsTypeOperationAndRevision()
        {
            foreach (bool coalesce in new[] { false, true })
            {
                using var client = Connect(options => options.Coalesce = coalesce);
                string player = await NewOwnerAsync(client);
                var error = await ThrowsAsync<NotEnoughException>(
                    () => client.Inventory.ApplyAsync(player, Ops.Add("torch"), Ops.Remove(Lot.Of("gold", 101))));
                Equal((Reason.NotEnough, (int?)1, 1UL, false), (error.Reason, error.Operation, error.Revision, error.IsOutcomeUnknown));
                await ThrowsAsync<NotFoundException>(() => client.Inventory.ReadInventoryAsync("nobody"));
            }
        }

        public static async Task AMessageSentTwiceIsTwoRequestsUnlessItHasAnId()
        {
            using var client = Connect();
            var wages = Wages(await NewOwnerAsync(client));
            Equal(2UL, (await client.Inventory.ApplyAsync(wages)).Revision);
            Equal(3UL, (await client.Inventory.ApplyAsync(wages)).Revision);
            wages.RequestId = "wages";
            Equal(false, (await client.Inventory.ApplyAsync(wages)).Replayed);
            Equal(true, (await client.Inventory.ApplyAsync(wages)).Replayed);
        }

        public static async Task ABatchOfAnySizeAnswersEachEntryInOrder()
        {
            using var client = Connect();
            string player = await NewOwnerAsync(client);
            var results = await client.Inventory.BatchApplyAsync(Enumerable.Range(0, 600).Select(index => Wages(index == 550 ? "nobody" : player)));
            Same(Enumerable.Range(0, results.Count).Where(index => results[index].Error is not null), 550);
            await ThrowsAsync<OwnerNotFoundException>(() => Task.FromResult(results[550].Value));
            Equal(100 + 599, (await client.Inventory.ReadInventoryAsync(player)).Count("gold"));
        }

        public static async Task CallsThatARestartCutsTakeEffectOnce()
        {
            using var single = Connect();
            using var coalescing = Connect(options => options.Coalesce = true);
            string player = await NewOwnerAsync(single);
            using var done = new CancellationTokenSource();
            var ways = new Func<Task>[]
            {
                () => single.Inventory.ApplyAsync(Wages(player)),
                () => coalescing.Inventory.ApplyAsync(Wages(player)),
                async () => _ = (await single.Inventory.BatchApplyAsync(new[] { Wages(player) }))[0].Value,
            };
            var callers = Enumerable.Range(0, 24).Select(index => Task.Run(async () =>
            {
                long calls = 0;
                for (; !done.IsCancellationRequested; calls++)
                {
                    await ways[index % ways.Length]();
                }
                return calls;
            })).ToList();
            while ((await single.Inventory.ReadInventoryAsync(player)).Revision < 200 && !callers.Any(each => each.IsFaulted))
            {
            }
            Ask("kill");
            Ask("start");
            done.Cancel();
            long paid = (await Task.WhenAll(callers)).Sum();
            Equal(100 + paid, (await single.Inventory.ReadInventoryAsync(player)).Count("gold"));
        }

        public static async Task AnUnknownOutcomeGivesTheIdToRepeatItWith()
        {
            using var client = Connect(options => options.Timeout = TimeSpan.FromSeconds(3));
            var wages = Wages(await NewOwnerAsync(client));
            Ask("lose replies");
            var error = await ThrowsAsync<UnavailableException>(() => client.Inventory.ApplyAsync(wages));
            Equal(true, error.IsOutcomeUnknown);
            Ask("pass replies");
            wages.RequestId = error.RequestId;
            var outcome = await client.Inventory.ApplyAsync(wages);
            Equal((true, 2UL), (outcome.Replayed, outcome.Revision));
        }

        public static async Task ARepeatThatMayHaveBeenForgottenIsNotRun()
        {
            using var client = Connect(options => options.Timeout = TimeSpan.FromSeconds(60));
            string player = await NewOwnerAsync(client);
            Ask("lose replies");
            await ThrowsAsync<RepeatTooLateException>(() => client.Inventory.ApplyAsync(Wages(player)));
            Ask("pass replies");
            Equal(101, (await client.Inventory.ReadInventoryAsync(player)).Count("gold"));
        }

        public static async Task CancellingEndsACallThatIsBeingRepeated()
        {
            using var client = Connect(options => options.Timeout = TimeSpan.FromHours(1));
            Ask("lose replies");
            using var soon = new CancellationTokenSource(300);
            await ThrowsAsync<OperationCanceledException>(() => client.Inventory.ApplyAsync(Wages("nobody"), soon.Token));
        }

        public static async Task AWrongTokenIsNotRepeatedOnAnyRoad()
        {
            using var client = Connect(options => (options.Token, options.Coalesce, options.Timeout) = ("wrong", true, TimeSpan.FromHours(1)));
            using var mirror = new InventoryMirror(client, null);
            await ThrowsAsync<UnauthenticatedException>(() => client.Inventory.CreateAsync("ada", "player"));
            await ThrowsAsync<UnauthenticatedException>(() => client.Inventory.ApplyAsync(Wages("ada")));
            await ThrowsAsync<UnauthenticatedException>(() => client.Inventory.ReadInventoryAsync("ada"));
            await ThrowsAsync<UnauthenticatedException>(() => mirror.FollowAsync("ada"));
        }

        public static async Task AFeedGoesOnAfterARestartWithEachRecordOnce()
        {
            using var client = ConnectAsAdmin();
            string player = await NewOwnerAsync(client);
            var request = new ReadFeedRequest { Owners = { player }, Definitions = { "torch" }, Range = new FeedRange { Follow = true } };
            var kinds = new List<HistoryKind>();
            await foreach (var response in client.Inventory.ReadFeedAsync(request))
            {
                kinds.AddRange(response.Records.Select(record => record.Entry.Kind));
                if (kinds.Count > 1)
                {
                    break;
                }
                if (response.Records.Count > 0)
                {
                    Ask("kill");
                    Ask("start");
                    await client.Inventory.ApplyAsync(player, Ops.Remove(Lot.Of("torch")));
                }
            }
            Same(kinds, HistoryKind.Created, HistoryKind.Destroyed);
        }

        public static async Task AnOwnerTooLargeForOneMessageIsReadMirroredAndUploaded()
        {
            using var client = ConnectAsAdmin();
            string corpse = await NewOwnerAsync(client, "corpse");
            var heavy = new NewItem { Definition = "torch", Count = 50, Attributes = { ["story"] = new string('é', 1900) } };
            for (int round = 0; round < 20; round++)
            {
                await client.Inventory.ApplyAsync(corpse, Ops.Add(heavy));
            }
            var read = (await client.Inventory.ReadInventoryAsync(corpse)).ToSnapshot();
            Equal((1000, true), (read.Items.Count, read.CalculateSize() > 3 << 20));
            using var mirror = new InventoryMirror(client, null);
            await mirror.FollowAsync(corpse);
            Equal(true, read.Equals(mirror[corpse].ToSnapshot()));

            var export = await client.Inventory.ExportOwnerAsync(new ExportOwnerRequest { Owner = corpse });
            await client.Inventory.DeleteInventoryAsync(new DeleteInventoryRequest { Owner = corpse });
            await client.Inventory.UploadOwnerAsync(new ImportOwnerRequest { OwnerJson = export.OwnerJson, Overwrite = true, Force = true });
            Equal(1000, (await client.Inventory.ReadInventoryAsync(corpse)).Count("torch"));
        }

        public static async Task BadOptionsAndRequestsAreNamed()
        {
            static async Task Refuses(string words, Action<HaversackOptions> change) =>
                Equal(true, (await ThrowsAsync<ArgumentException>(() => Task.FromResult(Connect(change)))).Message.Contains(words));

            await Refuses("http://", options => options.LootUrl = new Uri("localhost:8752"));
            await Refuses("leave out its name", options => options.Token = "game:secret");
            using var client = Connect();
            await ThrowsAsync<LimitExceededException>(() => client.Inventory.ApplyAsync("ada", Ops.Freeze(new string('x', 17 << 20))));
            using var mirror = new InventoryMirror(client, null);
            await ThrowsAsync<ArgumentException>(() => mirror.FollowAsync("{ada}"));
        }
    }
}
