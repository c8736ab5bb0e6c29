using System;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Haversack.V1;

namespace Haversack
{
    public sealed partial class InventoryMirror
    {
        // How far the stream may run ahead of the context. Then it is left unread, and the service sends snapshots.
        private readonly SemaphoreSlim _messagesAhead = new(1024);

        /// <summary>Follows one set of owners, off the mirror's context, until it is stopped.</summary>
        [SuppressMessage("Design", "CA1001", Justification = "Its token source has no timer and no link, so it holds nothing.")]
        private sealed class Watch
        {
            private readonly InventoryMirror _mirror;
            private readonly Dictionary<string, Followed> _owners;
            private readonly CancellationTokenSource _stopping = new();
            private readonly Task _running;

            public Watch(InventoryMirror mirror, IEnumerable<Followed> owners, Watch? previous)
            {
                (_mirror, _owners) = (mirror, owners.ToDictionary(followed => followed.Owner));
                var before = previous?._running ?? Task.CompletedTask;
                _running = before.ContinueWith(_ => RunAsync(_stopping.Token), TaskScheduler.Default).Unwrap();
            }

            public IEnumerable<Followed> Owners => _owners.Values;

            /// <summary>It cancels on the thread pool, since the caller holds the mirror's lock.</summary>
            public void Stop() => Task.Run(_stopping.Cancel);

            private async Task RunAsync(CancellationToken stopping)
            {
                var backoff = new Backoff();
                try
                {
                    while (true)
                    {
                        try
                        {
                            await ReadAsync(backoff, stopping).ConfigureAwait(false);
                        }
                        catch (HaversackException error) when (!stopping.IsCancellationRequested)
                        {
                            await _mirror._messagesAhead.WaitAsync(stopping).ConfigureAwait(false);
                            Post(() => _mirror.OnLost(error));
                        }
                        await Task.Delay(backoff.Next(), stopping).ConfigureAwait(false);
                    }
                }
                catch (Exception error) when (error is OperationCanceledException or HaversackException)
                {
                    // It was stopped, or its client was disposed of.
                }
            }

            private async Task ReadAsync(Backoff backoff, CancellationToken stopping)
            {
                var request = new WatchRequest
                {
                    Owners = { Owners.Select(each => new WatchedOwner { Owner = each.Owner, ResumeToken = each.Received?.CommitId ?? "" }) },
                };
                await foreach (var events in _mirror._client.Inventory.WatchAsync(request, stopping).ConfigureAwait(false))
                {
                    await _mirror._messagesAhead.WaitAsync(stopping).ConfigureAwait(false);
                    var steps = new List<Action>();
                    try
                    {
                        foreach (var each in events)
                        {
                            steps.Add(Take(each));
                        }
                    }
                    finally
                    {
                        Post(() => steps.ForEach(step => step()));
                    }
                    backoff.Reset();
                }
            }

            /// <summary>Moves the received view on, and returns what the context must do to show that.</summary>
            private Action Take(WatchEvent each)
            {
                switch (each.EventCase)
                {
                    case WatchEvent.EventOneofCase.Snapshot:
                        return Receive(each.Snapshot.Owner, new InventoryView(each.Snapshot), null);
                    case WatchEvent.EventOneofCase.Absent:
                        return Receive(each.Absent, null, null);
                    case WatchEvent.EventOneofCase.Delta:
                        return _owners[each.Delta.Owner].Received is { } view && view.TryApply(each.Delta, out var after)
                            ? Receive(view.Owner, after, each.Delta)
                            : throw HaversackException.Unavailable($"a delta does not follow the copy of {each.Delta.Owner}");
                    case WatchEvent.EventOneofCase.Heartbeat:
                        return () => _mirror.OnHeartbeat(this, each.Heartbeat);
                    default:
                        return () => { }; // From a newer service.
                }
            }

            private Action Receive(string owner, InventoryView? view, Delta? delta)
            {
                var followed = _owners[owner];
                followed.Received = view;
                return () => _mirror.Show(followed, view, delta);
            }

            private void Post(Action action) => _mirror._dispatcher.Post(() =>
            {
                action();
                _mirror._messagesAhead.Release();
                _mirror.Notify();
            });
        }
    }
}
