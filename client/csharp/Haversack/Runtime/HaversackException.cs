using System;
using Haversack.V1;

namespace Haversack
{
    /// <summary>A call did not succeed. Each <see cref="V1.Reason"/> has a subclass.</summary>
    public partial class HaversackException : Exception
    {
        protected HaversackException(Refusal refusal) : base(refusal.Message) => Refusal = refusal;

        public Reason Reason => Refusal.Reason;

        /// <summary>The index of the operation that failed, if one did.</summary>
        public int? Operation => Refusal.HasOperation ? (int)Refusal.Operation : null;

        /// <summary>The owner's current revision, or 0 if it was not read.</summary>
        public ulong Revision => Refusal.Revision;

        /// <summary>The id that was sent. After an unknown outcome, repeat the request with it.</summary>
        public string RequestId { get; internal set; } = "";

        /// <summary>Whether the request may have taken effect all the same.</summary>
        public bool IsOutcomeUnknown => this is UnavailableException or InternalException;

        internal Refusal Refusal { get; }

        internal bool IsWorthRepeating => Reason is Reason.Unavailable or Reason.Overloaded;

        internal static HaversackException From(Reason reason, string message) =>
            From(new Refusal { Reason = reason, Message = message });

        internal static HaversackException Unavailable(string message) => From(Reason.Unavailable, message);
    }
}
