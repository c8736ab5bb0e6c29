using System;
using System.Collections.Concurrent;
using System.Threading;

namespace Haversack
{
    /// <summary>A context for a server with a loop of its own: what is posted to it runs in <see cref="RunPending"/>.</summary>
    public sealed class TickContext : SynchronizationContext
    {
        private readonly ConcurrentQueue<(SendOrPostCallback Callback, object? State)> _pending = new();

        /// <summary>Runs what has been posted so far, on the caller's thread. Call it once a tick.</summary>
        public void RunPending()
        {
            for (int left = _pending.Count; left > 0 && _pending.TryDequeue(out var work); left--)
            {
                work.Callback(work.State);
            }
        }

        public override void Post(SendOrPostCallback d, object? state) => _pending.Enqueue((d, state));

        public override void Send(SendOrPostCallback d, object? state) => throw new NotSupportedException("A TickContext takes only Post");

        public override SynchronizationContext CreateCopy() => this;
    }
}
