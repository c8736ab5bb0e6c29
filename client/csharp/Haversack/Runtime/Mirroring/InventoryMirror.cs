using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Haversack.V1;

namespace Haversack
{
    /// <summary>
    /// A live copy of some owners, over one stream that reconnects and resumes by itself. Its views change, and its events are
    /// raised, on one context and in order. So never block that context while you wait for the mirror.
    /// </summary>
    public sealed partial class InventoryMirror : IDisposable
    {
        private readonly HaversackClient _client;
        private readonly Dispatcher _dispatcher;
        private readonly object _lock = new();
        private readonly Dictionary<string, Followed> _owners = new();
        private TaskCompletionSource<bool> _changed = new(TaskCreationOptions.RunContinuationsAsynchronously);
        private Watch? _wanted;
        private Watch? _live;
        private HaversackException? _outage;
        private bool _hasBeenLive;
        private bool _isDisposed;

        /// <param name="client">Its refusals raise <see cref="NoRoom"/>. Dispose of the mirror before it.</param>
        /// <param name="context">
        /// Where events are raised: SynchronizationContext.Current on an engine's main thread, a <see cref="TickContext"/>, or
        /// null for the thread pool.
        /// </param>
        public InventoryMirror(HaversackClient client, SynchronizationContext? context)
        {
            (_client, _dispatcher) = (client, new Dispatcher(context));
            client.Retrier.Refused += OnOwnRefusal;
        }

        /// <summary>Whether the views are current. In an outage, or just after the owners change, they are as last seen.</summary>
        public bool IsLive
        {
            get
            {
                lock (_lock)
                {
                    return _live == _wanted && !_isDisposed;
                }
            }
        }

        /// <summary>The live version of the catalog, as last heard.</summary>
        public ulong? CatalogVersion { get; private set; }

        public InventoryView this[string owner] => Find(owner) ?? throw new KeyNotFoundException($"{owner} is not followed, or does not exist");

        /// <summary>An owner's latest view, or null if it is not followed or does not exist.</summary>
        public InventoryView? Find(string owner)
        {
            lock (_lock)
            {
                return _owners.GetValueOrDefault(owner)?.Shown;
            }
        }

        /// <summary>Adds owners, and completes once they have been read. They stay followed even if it times out.</summary>
        public Task FollowAsync(params string[] owners)
        {
            // One bad id would have the stream refused for everyone.
            if (owners.FirstOrDefault(owner => !IsId(owner)) is { } bad)
            {
                throw new ArgumentException($"An id has 1 to {Limits.IdCharacters} characters, with no braces or control characters: \"{bad}\"");
            }
            List<Followed> wanted;
            lock (_lock)
            {
                if (_isDisposed)
                {
                    throw new ObjectDisposedException(nameof(InventoryMirror));
                }
                var fresh = owners.Distinct().Where(owner => !_owners.ContainsKey(owner)).ToList();
                if (_owners.Count + fresh.Count > Limits.OwnersInWatch)
                {
                    throw HaversackException.From(Reason.LimitExceeded, $"a mirror follows at most {Limits.OwnersInWatch} owners");
                }
                fresh.ForEach(owner => _owners.Add(owner, new Followed(owner)));
                wanted = owners.Select(owner => _owners[owner]).ToList();
                if (fresh.Count > 0)
                {
                    Reopen();
                }
            }
            return WaitUntilAsync(() => wanted.All(each => each.HasBeenRead || !IsFollowed(each)));
        }

        /// <summary>Drops owners and their views, without any event.</summary>
        public void Unfollow(params string[] owners)
        {
            lock (_lock)
            {
                int before = _owners.Count;
                Array.ForEach(owners, owner => _owners.Remove(owner));
                if (_owners.Count < before)
                {
                    Reopen();
                }
            }
        }

        /// <summary>Waits until the mirror shows a transaction, for each followed owner that it changed.</summary>
        public Task WaitForAsync(Outcome outcome, CancellationToken cancellationToken = default) =>
            WaitUntilAsync(() => Shows(outcome.Delta) && Shows(outcome.CounterpartyDelta), cancellationToken);

        public Task WaitForAsync(string owner, ulong revision, CancellationToken cancellationToken = default) =>
            WaitUntilAsync(() => Find(owner)?.Revision >= revision, cancellationToken);

        /// <summary>Waits for a condition on the views, which any thread may test. It gives up after the client's timeout.</summary>
        public async Task WaitUntilAsync(Func<bool> condition, CancellationToken cancellationToken = default)
        {
            using var waiting = CancellationTokenSource.CreateLinkedTokenSource(cancellationToken);
            var late = Task.Delay(_client.Options.Timeout, waiting.Token);
            try
            {
                while (true)
                {
                    var changed = Volatile.Read(ref _changed).Task;
                    if (condition())
                    {
                        return;
                    }
                    cancellationToken.ThrowIfCancellationRequested();
                    ThrowIfHopeless(late.IsCompleted);
                    await Task.WhenAny(changed, late).ConfigureAwait(false);
                }
            }
            finally
            {
                waiting.Cancel();
            }
        }

        public void Dispose()
        {
            _client.Retrier.Refused -= OnOwnRefusal;
            lock (_lock)
            {
                _isDisposed = true;
                _owners.Clear();
                Reopen();
            }
        }

        private static bool IsId(string id) =>
            id.Count(each => !char.IsLowSurrogate(each)) is > 0 and <= Limits.IdCharacters
            && !id.Any(each => char.IsControl(each) || each is '{' or '}');

        private void ThrowIfHopeless(bool isLate)
        {
            lock (_lock)
            {
                if (_isDisposed)
                {
                    throw new ObjectDisposedException(nameof(InventoryMirror));
                }
                if (_outage is { IsOutcomeUnknown: false })
                {
                    throw HaversackException.From(_outage.Refusal);
                }
                if (isLate)
                {
                    throw HaversackException.Unavailable($"the mirror did not get there in time: {_outage?.Message ?? "is its context running?"}");
                }
            }
        }

        private bool Shows(Delta? delta)
        {
            lock (_lock)
            {
                return delta is null || !_owners.TryGetValue(delta.Owner, out var followed) || followed.Shown?.Revision >= delta.Revision;
            }
        }

        private bool IsFollowed(Followed followed)
        {
            lock (_lock)
            {
                return _owners.GetValueOrDefault(followed.Owner) == followed;
            }
        }

        /// <summary>Replaces the stream by one for the owners as they are now. The caller holds the lock.</summary>
        private void Reopen()
        {
            var previous = _wanted;
            _wanted = _owners.Count == 0 || _isDisposed ? null : new Watch(this, _owners.Values, previous);
            _live = null;
            previous?.Stop();
            Notify();
        }

        private void Notify() =>
            Interlocked.Exchange(ref _changed, new(TaskCreationOptions.RunContinuationsAsynchronously)).SetResult(true);

        private sealed class Followed
        {
            public Followed(string owner) => Owner = owner;

            public string Owner { get; }

            /// <summary>What the stream has brought. It runs ahead of the view that is shown.</summary>
            public InventoryView? Received { get; set; }

            public InventoryView? Shown { get; set; }

            public bool HasBeenRead { get; set; }
        }
    }
}
