using System;
using System.Diagnostics;

namespace Haversack
{
    /// <summary>A clock that never jumps.</summary>
    internal static class Clock
    {
        private static readonly Stopwatch Running = Stopwatch.StartNew();

        public static TimeSpan Now => Running.Elapsed;
    }

    /// <summary>Pauses that double up to a second, with jitter so that callers spread out.</summary>
    internal sealed class Backoff
    {
        private const double FirstMs = 25;
        private static readonly Random Jitter = new();
        private double _ms = FirstMs;

        public TimeSpan Next()
        {
            double longest = _ms;
            _ms = Math.Min(_ms * 2, 1000);
            lock (Jitter)
            {
                return TimeSpan.FromMilliseconds(longest * (1 + Jitter.NextDouble()) / 2);
            }
        }

        public void Reset() => _ms = FirstMs;
    }
}
