using System;
using System.Collections.Generic;

namespace Haversack
{
    /// <summary>When each request whose outcome stayed unknown was first sent. The game may yet repeat it.</summary>
    internal sealed class FirstSends
    {
        private const int Kept = 100_000;
        private readonly Dictionary<(string, string), TimeSpan> _times = new();
        private readonly Queue<(string, string)> _oldestFirst = new();

        public TimeSpan? Of(IRepeatable request)
        {
            lock (_times)
            {
                return _times.TryGetValue(Key(request), out var time) ? time : null;
            }
        }

        public void Remember(IRepeatable request, TimeSpan time)
        {
            lock (_times)
            {
                if (_times.TryAdd(Key(request), time))
                {
                    _oldestFirst.Enqueue(Key(request));
                }
                if (_oldestFirst.Count > Kept)
                {
                    _times.Remove(_oldestFirst.Dequeue());
                }
            }
        }

        public void Forget(IRepeatable request)
        {
            lock (_times)
            {
                _times.Remove(Key(request));
            }
        }

        private static (string, string) Key(IRepeatable request) => (request.Scope, request.RequestId);
    }
}
