using System;
using System.Collections.Generic;
using System.Linq;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Haversack.V1;

namespace Haversack
{
    /// <summary>One sending of a request.</summary>
    internal sealed class Attempt
    {
        private readonly TimeSpan? _firstSent;

        public Attempt(TimeSpan? firstSent, TimeSpan timeLeft, CancellationToken cancellation) =>
            (_firstSent, TimeLeft, Cancellation) = (firstSent, timeLeft, cancellation);

        public TimeSpan TimeLeft { get; }

        public CancellationToken Cancellation { get; }

        /// <summary>The time since the request was first sent, or 0 if it is new. The service refuses one too old.</summary>
        public ulong AgeMs => _firstSent is { } time ? (ulong)(Clock.Now - time).TotalMilliseconds + 1 : 0;
    }

    /// <summary>Gives requests their ids, and sends each again while its outcome is unknown.</summary>
    internal sealed class Retrier
    {
        private readonly FirstSends _firstSends = new();
        private readonly TimeSpan _timeout;

        public Retrier(TimeSpan timeout) => _timeout = timeout;

        /// <summary>A request about this owner was refused, and it was no dry run.</summary>
        public event Action<string, RefusedException>? Refused;

        public async Task<TAnswer> RunAsync<TRequest, TAnswer>(
            TRequest request, Func<TRequest, Attempt, Task<TAnswer>> send, CancellationToken cancellation)
            where TRequest : IDeepCloneable<TRequest>
            where TAnswer : class
        {
            var results = await RunBatchAsync<TRequest, TAnswer>(
                new[] { request },
                async (one, attempt) => new[] { new Result<TAnswer>(await send(one.Single(), attempt).ConfigureAwait(false), null) },
                cancellation).ConfigureAwait(false);
            return results[0].Value;
        }

        public async Task<IReadOnlyList<Result<TAnswer>>> RunBatchAsync<TRequest, TAnswer>(
            IEnumerable<TRequest> requests,
            Func<IEnumerable<TRequest>, Attempt, Task<IEnumerable<Result<TAnswer>>>> send,
            CancellationToken cancellation)
            where TRequest : IDeepCloneable<TRequest>
            where TAnswer : class
        {
            // Copies, so that no repeat differs from the first, and a request that is used twice gets two ids.
            var entries = requests.Select(request => new Entry<TRequest, TAnswer>(request.Clone(), _firstSends)).ToList();
            var (deadline, backoff) = (Clock.Now + _timeout, new Backoff());
            try
            {
                for (var open = entries; open.Count > 0;)
                {
                    foreach (var group in ByAge(open))
                    {
                        await SendAsync(group, send, deadline, cancellation).ConfigureAwait(false);
                    }
                    open = open.FindAll(entry => entry.IsWorthRepeating);
                    var pause = backoff.Next();
                    if (open.Count == 0 || Clock.Now + pause + pause >= deadline)
                    {
                        break;
                    }
                    await Task.Delay(pause, cancellation).ConfigureAwait(false);
                }
            }
            finally
            {
                entries.ForEach(entry => entry.NoteIn(_firstSends));
            }
            foreach (var entry in entries)
            {
                if (entry.Identity is { } identity and not Transaction { DryRun: true } && entry.Result!.Error is RefusedException refusal)
                {
                    Refused?.Invoke(identity.Scope, refusal);
                }
            }
            return entries.ConvertAll(entry => entry.Result!);
        }

        /// <summary>A call has one age, its oldest entry's. Beside an old repeat, a young entry would be refused as late.</summary>
        private static List<List<Entry<TRequest, TAnswer>>> ByAge<TRequest, TAnswer>(List<Entry<TRequest, TAnswer>> entries)
            where TAnswer : class =>
            entries
                .GroupBy(entry => (long?)entry.FirstSent?.TotalSeconds)
                .SelectMany(alike => alike.Select((entry, index) => (entry, index)).GroupBy(each => each.index / Limits.TransactionsInBatch))
                .Select(group => group.Select(each => each.entry).ToList())
                .ToList();

        private static async Task SendAsync<TRequest, TAnswer>(
            List<Entry<TRequest, TAnswer>> group,
            Func<IEnumerable<TRequest>, Attempt, Task<IEnumerable<Result<TAnswer>>>> send,
            TimeSpan deadline,
            CancellationToken cancellation)
            where TAnswer : class
        {
            var (firstSent, now) = (group.Min(entry => entry.FirstSent), Clock.Now);
            group.ForEach(entry => entry.Begin(now));
            IEnumerable<Result<TAnswer>> results;
            try
            {
                var attempt = new Attempt(firstSent, deadline - now, cancellation);
                results = await send(group.Select(entry => entry.Request), attempt).ConfigureAwait(false);
            }
            catch (HaversackException error)
            {
                results = group.Select(_ => Result<TAnswer>.Of(null, error.Refusal));
            }
            foreach (var (entry, result) in group.Zip(results, ValueTuple.Create))
            {
                entry.End(result, isRepeat: firstSent is not null);
            }
        }

        /// <summary>One request, across the attempts to send it.</summary>
        private sealed class Entry<TRequest, TAnswer> where TAnswer : class
        {
            public Entry(TRequest request, FirstSends firstSends)
            {
                Request = request;
                if (Identity is { RequestId: "" })
                {
                    Identity.RequestId = Guid.NewGuid().ToString("N");
                }
                FirstSent = Identity is null ? null : firstSends.Of(Identity);
            }

            public TRequest Request { get; }

            public IRepeatable? Identity => Request as IRepeatable;

            public TimeSpan? FirstSent { get; private set; }

            /// <summary>Of the last attempt. Null while that is under way.</summary>
            public Result<TAnswer>? Result { get; private set; }

            public bool IsWorthRepeating { get; private set; }

            public void Begin(TimeSpan now) => (FirstSent, Result) = (FirstSent ?? now, null);

            public void End(Result<TAnswer> result, bool isRepeat)
            {
                var error = result.Error;
                IsWorthRepeating = error is { IsWorthRepeating: true };
                if (error is NotAllowedException && isRepeat && Identity is not null)
                {
                    // Being turned away says nothing about the attempts before it.
                    error = HaversackException.Unavailable($"the call had no answer, and its repeat was turned away: {error.Message}");
                }
                if (error is not null)
                {
                    error.RequestId = Identity?.RequestId ?? "";
                }
                Result = error is null ? result : new Result<TAnswer>(null, error);
            }

            public void NoteIn(FirstSends firstSends)
            {
                if (Identity is null || FirstSent is not { } firstSent)
                {
                    return;
                }
                if (Result is null or { Error: { IsOutcomeUnknown: true } })
                {
                    firstSends.Remember(Identity, firstSent);
                }
                else
                {
                    firstSends.Forget(Identity);
                }
            }
        }
    }
}
