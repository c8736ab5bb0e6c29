using System;
using System.Collections.Generic;
using System.IO;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Haversack.V1;

namespace Haversack
{
    /// <summary>The inventory service. Its other calls are in Generated/Calls.cs.</summary>
    public sealed partial class InventoryClient : ServiceClient
    {
        private const int HeartbeatsMissed = 3;
        private const int UploadedAtOnce = 1 << 20;
        private readonly TransactionStream? _stream;

        internal InventoryClient(Door door, Retrier retrier) : base(door, retrier) =>
            _stream = door.Options.Coalesce ? new TransactionStream(door) : null;

        /// <summary>Makes an owner from a template, or returns the one that exists.</summary>
        public async Task<InventoryView> CreateAsync(string owner, string template, CancellationToken cancellationToken = default)
        {
            var request = new CreateInventoryRequest { Owner = owner, Template = template };
            return new InventoryView((await CreateInventoryAsync(request, cancellationToken).ConfigureAwait(false)).Snapshot);
        }

        /// <summary>Runs operations on one owner, in order, all or nothing.</summary>
        public Task<Outcome> ApplyAsync(string owner, params Operation[] operations) =>
            ApplyAsync(new Transaction { Owner = owner, Operations = { operations } });

        /// <summary>Runs one transaction, whole or not at all.</summary>
        public Task<Outcome> ApplyAsync(Transaction transaction, CancellationToken cancellationToken = default) =>
            Retrier.RunAsync<Transaction, Outcome>(transaction, _stream is null ? SendAsync : _stream.SendAsync, cancellationToken);

        /// <summary>Reads an owner of any size, as it is now.</summary>
        public Task<InventoryView> ReadInventoryAsync(string owner, CancellationToken cancellationToken = default) =>
            Retrier.RunAsync(new ReadInventoryRequest { Owner = owner }, (request, attempt) => Door.WithinAsync(attempt, async limited =>
            {
                using var stream = await Door.OpenAsync("ReadInventory", request, limited).ConfigureAwait(false);
                var whole = new Snapshot();
                while (await stream.ReadAsync(ReadInventoryResponse.Parser, limited).ConfigureAwait(false) is { } response)
                {
                    whole.MergeFrom(response.Part.Snapshot);
                }
                return new InventoryView(whole);
            }), cancellationToken);

        /// <summary>Copies an exported owner in, like <see cref="ImportOwnerAsync"/>, however large it is.</summary>
        public Task<UploadOwnerResponse> UploadOwnerAsync(ImportOwnerRequest request, CancellationToken cancellationToken = default) =>
            Retrier.RunAsync(request, (copy, attempt) => Door.WithinAsync(attempt, async limited =>
            {
                using var stream = await Door.ConnectAsync("UploadOwner", attempt.AgeMs, limited).ConfigureAwait(false);
                foreach (var message in Upload(copy))
                {
                    await stream.SendAsync(message, limited).ConfigureAwait(false);
                }
                await stream.EndAsync(limited).ConfigureAwait(false);
                return await stream.ReadAsync(UploadOwnerResponse.Parser, limited).ConfigureAwait(false)
                    ?? throw new IOException("the stream ended");
            }), cancellationToken);

        /// <summary>
        /// One watch, with the parts of a large snapshot joined. It throws <see cref="UnavailableException"/> when it breaks
        /// or its heartbeats stop. An <see cref="InventoryMirror"/> also resumes it, and keeps the copies.
        /// </summary>
        public async IAsyncEnumerable<IReadOnlyList<WatchEvent>> WatchAsync(
            WatchRequest request, [EnumeratorCancellation] CancellationToken cancellationToken = default)
        {
            using var stream = await Door.OpenAsync("Watch", request, cancellationToken).ConfigureAwait(false);
            var (patience, parts) = (Door.Options.AttemptTimeout, new Snapshot());
            while (true)
            {
                var response = await Door
                    .WithinAsync(patience, limited => stream.ReadAsync(WatchResponse.Parser, limited), cancellationToken)
                    .ConfigureAwait(false) ?? throw HaversackException.Unavailable("the watch ended");
                var events = new List<WatchEvent>();
                foreach (var each in response.Events)
                {
                    if (each.Heartbeat is { } heartbeat)
                    {
                        patience = TimeSpan.FromSeconds(Math.Max(HeartbeatsMissed * heartbeat.IntervalSeconds, 1));
                    }
                    if (each.SnapshotPart is not { } part)
                    {
                        events.Add(each);
                        continue;
                    }
                    parts.MergeFrom(part.Snapshot);
                    if (part.IsLast)
                    {
                        events.Add(new WatchEvent { Snapshot = parts });
                        parts = new Snapshot();
                    }
                }
                yield return events;
            }
        }

        private static IEnumerable<UploadOwnerRequest> Upload(ImportOwnerRequest request)
        {
            yield return new UploadOwnerRequest
            {
                RequestId = request.RequestId,
                Overwrite = request.Overwrite,
                Force = request.Force,
                TogetherWith = { request.TogetherWith },
            };
            byte[] text = Encoding.UTF8.GetBytes(request.OwnerJson);
            for (int start = 0; start < text.Length; start += UploadedAtOnce)
            {
                yield return new UploadOwnerRequest { Pieces = { ByteString.CopyFrom(text, start, Math.Min(UploadedAtOnce, text.Length - start)) } };
            }
        }

        private async Task<Outcome> SendAsync(Transaction transaction, Attempt attempt)
        {
            var request = new ApplyRequest { Transaction = transaction };
            return (await Door.CallAsync("Apply", request, ApplyResponse.Parser, attempt).ConfigureAwait(false)).Outcome;
        }
    }
}
