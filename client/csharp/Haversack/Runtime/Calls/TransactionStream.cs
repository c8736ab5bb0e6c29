using System;
using System.Collections.Generic;
using System.Threading;
using System.Threading.Tasks;
using Haversack.V1;

namespace Haversack
{
    /// <summary>Sends transactions by StreamApply. Those that wait share a message.</summary>
    internal sealed class TransactionStream
    {
        private readonly Door _door;
        private readonly object _lock = new();
        private Connection? _current;

        public TransactionStream(Door door) => _door = door;

        /// <summary>Makes one attempt.</summary>
        public Task<Outcome> SendAsync(Transaction transaction, Attempt attempt) =>
            _door.WithinAsync(attempt, async limited =>
            {
                Door.CheckSize(new StreamApplyRequest { Entries = { new StreamedTransaction { Transaction = transaction, Tag = ulong.MaxValue, AgeMs = ulong.MaxValue } } });
                var entry = new Entry(transaction, attempt);
                Connection connection;
                lock (_lock)
                {
                    while (_current is null || !_current.TryAdd(entry))
                    {
                        _current = new Connection(_door);
                    }
                    connection = _current;
                }
                using (limited.Register(() => connection.GiveUp(entry, isSuspect: !attempt.Cancellation.IsCancellationRequested)))
                {
                    return await entry.Answer.Task.ConfigureAwait(false);
                }
            });

        private sealed class Entry
        {
            public Entry(Transaction transaction, Attempt attempt) => (Transaction, Attempt) = (transaction, attempt);

            public Transaction Transaction { get; }

            public Attempt Attempt { get; }

            public ulong Tag { get; set; }

            public TaskCompletionSource<Outcome> Answer { get; } = new(TaskCreationOptions.RunContinuationsAsynchronously);
        }

        /// <summary>One stream. It takes entries for a few seconds, so that the load spreads over replicas, and ends with its last answer.</summary>
        private sealed class Connection
        {
            private const int MessageBytes = 1 << 20;
            private static readonly TimeSpan Lifetime = TimeSpan.FromSeconds(10);
            private readonly Dictionary<ulong, Entry> _unanswered = new();
            private readonly Queue<Entry> _unsent = new();
            private readonly Door _door;
            private TaskCompletionSource<bool> _changed = new(TaskCreationOptions.RunContinuationsAsynchronously);
            private ulong _lastTag;
            private bool _isRetired;

            public Connection(Door door) => _door = door;

            public bool TryAdd(Entry entry)
            {
                lock (_unanswered)
                {
                    if (_isRetired)
                    {
                        return false;
                    }
                    entry.Tag = ++_lastTag;
                    _unanswered.Add(entry.Tag, entry);
                    _unsent.Enqueue(entry);
                    _changed.TrySetResult(true);
                    if (entry.Tag == 1)
                    {
                        _ = Task.Run(RunAsync);
                    }
                    return true;
                }
            }

            /// <summary>An entry that timed out makes the connection suspect, so its repeat takes another.</summary>
            public void GiveUp(Entry entry, bool isSuspect)
            {
                if (isSuspect)
                {
                    Retire();
                }
                Take(entry.Tag)?.Answer.TrySetCanceled();
            }

            private async Task RunAsync()
            {
                using var retirement = new Timer(_ => Retire(), null, Lifetime, Timeout.InfiniteTimeSpan);
                try
                {
                    await _door.WithinAsync(Lifetime + _door.Options.AttemptTimeout * 2, ExchangeAsync, default).ConfigureAwait(false);
                }
                catch (Exception error) when (error is HaversackException or OperationCanceledException)
                {
                    // Only a token is refused before anything has run.
                    var ending = error is NotAllowedException ? error : HaversackException.Unavailable(error.Message);
                    lock (_unanswered)
                    {
                        Retire();
                        foreach (var entry in _unanswered.Values)
                        {
                            entry.Answer.TrySetException(ending);
                        }
                        _unanswered.Clear();
                    }
                }
            }

            private async Task<bool> ExchangeAsync(CancellationToken cancellation)
            {
                using var stream = await _door.ConnectAsync("StreamApply", 0, cancellation).ConfigureAwait(false);
                var writing = WriteAsync(stream, cancellation);
                while (await stream.ReadAsync(StreamApplyResponse.Parser, cancellation).ConfigureAwait(false) is { } response)
                {
                    foreach (var result in response.Results)
                    {
                        var answer = Take(result.Tag)?.Answer;
                        _ = result.Refusal is null ? answer?.TrySetResult(result.Outcome) : answer?.TrySetException(HaversackException.From(result.Refusal));
                    }
                }
                await writing.ConfigureAwait(false);
                return true;
            }

            private async Task WriteAsync(DoorStream stream, CancellationToken cancellation)
            {
                while (true)
                {
                    var (message, isRetired, changed) = NextMessage();
                    if (message.Entries.Count > 0)
                    {
                        await stream.SendAsync(message, cancellation).ConfigureAwait(false);
                    }
                    else if (isRetired)
                    {
                        await stream.EndAsync(cancellation).ConfigureAwait(false);
                        return;
                    }
                    else
                    {
                        await changed.ConfigureAwait(false);
                    }
                }
            }

            private (StreamApplyRequest, bool IsRetired, Task Changed) NextMessage()
            {
                var message = new StreamApplyRequest();
                lock (_unanswered)
                {
                    for (int bytes = 0; message.Entries.Count < Limits.TransactionsInBatch && _unsent.TryPeek(out var entry); _unsent.Dequeue())
                    {
                        bytes += entry.Transaction.CalculateSize();
                        if (bytes > MessageBytes && message.Entries.Count > 0)
                        {
                            break;
                        }
                        if (_unanswered.ContainsKey(entry.Tag))
                        {
                            message.Entries.Add(new StreamedTransaction { Transaction = entry.Transaction, Tag = entry.Tag, AgeMs = entry.Attempt.AgeMs });
                        }
                    }
                    _changed = new(TaskCreationOptions.RunContinuationsAsynchronously);
                    return (message, _isRetired, _changed.Task);
                }
            }

            private Entry? Take(ulong tag)
            {
                lock (_unanswered)
                {
                    return _unanswered.Remove(tag, out var entry) ? entry : null;
                }
            }

            private void Retire()
            {
                lock (_unanswered)
                {
                    _isRetired = true;
                    _changed.TrySetResult(true);
                }
            }
        }
    }
}
