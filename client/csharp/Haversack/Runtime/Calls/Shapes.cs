using Haversack.V1;

namespace Haversack
{
    /// <summary>A request whose first outcome the service replays to any repeat.</summary>
    internal interface IRepeatable
    {
        string RequestId { get; set; }

        /// <summary>The owner that the id is scoped to. Empty if there is none.</summary>
        string Scope { get; }
    }

    internal interface IFeedRequest
    {
        FeedRange Range { get; set; }
    }

    internal interface IFeedResponse
    {
        string ResumeToken { get; }
    }
}
