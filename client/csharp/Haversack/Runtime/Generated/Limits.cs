// Generated from the protos by `make generate`. Do not edit.

namespace Haversack
{
    internal static class Limits
    {
        public const int IdCharacters = 128;

        public const int OwnersInWatch = 1000;

        public const int RequestBytes = 16777216;

        public const int TransactionsInBatch = 512;
    }
}
