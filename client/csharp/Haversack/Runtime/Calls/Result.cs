namespace Haversack
{
    /// <summary>How one entry of a batch ended.</summary>
    public sealed class Result<T> where T : class
    {
        private readonly T? _value;

        internal Result(T? value, HaversackException? error) => (_value, Error) = (value, error);

        /// <summary>Null if it succeeded.</summary>
        public HaversackException? Error { get; }

        /// <summary>The answer. Reading it throws <see cref="Error"/>, if there is one.</summary>
        public T Value => Error is null ? _value! : throw Error;

        internal static Result<T> Of(T? value, V1.Refusal? refusal) =>
            new(value, refusal is null ? null : HaversackException.From(refusal));
    }
}
