using System;
using System.Collections.Generic;
using System.Runtime.CompilerServices;
using System.Threading;
using System.Threading.Tasks;
using Google.Protobuf;
using Haversack.V1;

namespace Haversack
{
    /// <summary>
    /// The calls of one service. A request with no id is given one, and is sent again while its outcome is unknown,
    /// so it takes effect once at most. A call that is cancelled may still have taken effect.
    /// </summary>
    public abstract class ServiceClient
    {
        // A feed sends a sign of life every five seconds.
        private static readonly TimeSpan FeedPatience = TimeSpan.FromSeconds(15);

        private protected ServiceClient(Door door, Retrier retrier) => (Door, Retrier) = (door, retrier);

        internal Door Door { get; }

        private protected Retrier Retrier { get; }

        private protected Task<TResponse> CallAsync<TRequest, TResponse>(
            string method, TRequest request, MessageParser<TResponse> parser, CancellationToken cancellation)
            where TRequest : IMessage<TRequest>
            where TResponse : class, IMessage<TResponse> =>
            Retrier.RunAsync(request, (copy, attempt) => Door.CallAsync(method, copy, parser, attempt), cancellation);

        private protected Task<IReadOnlyList<Result<TAnswer>>> BatchAsync<TEntry, TResponse, TAnswer>(
            string method,
            IEnumerable<TEntry> entries,
            Func<IEnumerable<TEntry>, IMessage> bundle,
            MessageParser<TResponse> parser,
            Func<TResponse, IEnumerable<Result<TAnswer>>> results,
            CancellationToken cancellation)
            where TEntry : IMessage<TEntry>
            where TResponse : IMessage<TResponse>
            where TAnswer : class =>
            Retrier.RunBatchAsync<TEntry, TAnswer>(
                entries,
                async (group, attempt) => results(await Door.CallAsync(method, bundle(group), parser, attempt).ConfigureAwait(false)),
                cancellation);

        /// <summary>Resumes a broken feed: for ever if it follows, and otherwise until the timeout passes without progress.</summary>
        private protected async IAsyncEnumerable<TResponse> FeedAsync<TRequest, TResponse>(
            string method, TRequest request, MessageParser<TResponse> parser, [EnumeratorCancellation] CancellationToken cancellation)
            where TRequest : IMessage<TRequest>, IFeedRequest
            where TResponse : class, IMessage<TResponse>, IFeedResponse
        {
            request = request.Clone();
            var range = request.Range ??= new FeedRange();
            DoorStream? stream = null;
            try
            {
                while (await NextAsync().ConfigureAwait(false) is { } response)
                {
                    (range.AfterPosition, range.ResumeToken) = (0, response.ResumeToken);
                    yield return response;
                }
            }
            finally
            {
                stream?.Dispose();
            }

            async Task<TResponse?> NextAsync()
            {
                var (deadline, backoff) = (Clock.Now + Door.Options.Timeout, new Backoff());
                while (true)
                {
                    try
                    {
                        var open = stream ??= await Door.OpenAsync(method, request, cancellation).ConfigureAwait(false);
                        return await Door.WithinAsync(FeedPatience, limited => open.ReadAsync(parser, limited), cancellation).ConfigureAwait(false);
                    }
                    catch (HaversackException error) when (error.IsWorthRepeating && (range.Follow || Clock.Now < deadline))
                    {
                        stream?.Dispose();
                        stream = null;
                    }
                    await Task.Delay(backoff.Next(), cancellation).ConfigureAwait(false);
                }
            }
        }
    }
}
