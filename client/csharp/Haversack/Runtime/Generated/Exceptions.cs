// Generated from the protos by `make generate`. Do not edit.
using Haversack.V1;

namespace Haversack
{
    public partial class HaversackException
    {
        internal static HaversackException From(Refusal refusal) => refusal.Reason switch
        {
            Reason.InvalidRequest => new InvalidRequestException(refusal),
            Reason.RequestIdReused => new RequestIdReusedException(refusal),
            Reason.InvalidContent => new InvalidContentException(refusal),
            Reason.SameItem => new SameItemException(refusal),
            Reason.OwnerNotFound => new OwnerNotFoundException(refusal),
            Reason.ItemNotFound => new ItemNotFoundException(refusal),
            Reason.ContainerNotFound => new ContainerNotFoundException(refusal),
            Reason.ContentNotFound => new ContentNotFoundException(refusal),
            Reason.RollNotFound => new RollNotFoundException(refusal),
            Reason.AlreadyApplied => new AlreadyAppliedException(refusal),
            Reason.OwnerExists => new OwnerExistsException(refusal),
            Reason.ContainerExists => new ContainerExistsException(refusal),
            Reason.OnceKeyTaken => new OnceKeyTakenException(refusal),
            Reason.NoRoom => new NoRoomException(refusal),
            Reason.Occupied => new OccupiedException(refusal),
            Reason.InvalidPosition => new InvalidPositionException(refusal),
            Reason.NotAccepted => new NotAcceptedException(refusal),
            Reason.TooHeavy => new TooHeavyException(refusal),
            Reason.NotEnough => new NotEnoughException(refusal),
            Reason.NotStackable => new NotStackableException(refusal),
            Reason.StackFull => new StackFullException(refusal),
            Reason.NotCovering => new NotCoveringException(refusal),
            Reason.WrongContainerKind => new WrongContainerKindException(refusal),
            Reason.BagCycle => new BagCycleException(refusal),
            Reason.NotEmpty => new NotEmptyException(refusal),
            Reason.ItemBound => new ItemBoundException(refusal),
            Reason.AccessDenied => new AccessDeniedException(refusal),
            Reason.Reserved => new ReservedException(refusal),
            Reason.OutOfReach => new OutOfReachException(refusal),
            Reason.NotTraded => new NotTradedException(refusal),
            Reason.LimitReached => new LimitReachedException(refusal),
            Reason.OwnerFrozen => new OwnerFrozenException(refusal),
            Reason.AttributeOutOfRange => new AttributeOutOfRangeException(refusal),
            Reason.StaleClaim => new StaleClaimException(refusal),
            Reason.TooLate => new TooLateException(refusal),
            Reason.OwnerRecreated => new OwnerRecreatedException(refusal),
            Reason.NewerFormat => new NewerFormatException(refusal),
            Reason.NothingToDrop => new NothingToDropException(refusal),
            Reason.NoLedger => new NoLedgerException(refusal),
            Reason.LedgerMismatch => new LedgerMismatchException(refusal),
            Reason.TradedSince => new TradedSinceException(refusal),
            Reason.ExportRunning => new ExportRunningException(refusal),
            Reason.ExportLost => new ExportLostException(refusal),
            Reason.RevisionMismatch => new RevisionMismatchException(refusal),
            Reason.ExpectationFailed => new ExpectationFailedException(refusal),
            Reason.PriceChanged => new PriceChangedException(refusal),
            Reason.VersionConflict => new VersionConflictException(refusal),
            Reason.LimitExceeded => new LimitExceededException(refusal),
            Reason.FeedPositionLost => new FeedPositionLostException(refusal),
            Reason.Unavailable => new UnavailableException(refusal),
            Reason.Internal => new InternalException(refusal),
            Reason.Overloaded => new OverloadedException(refusal),
            Reason.RepeatTooLate => new RepeatTooLateException(refusal),
            Reason.Unauthenticated => new UnauthenticatedException(refusal),
            Reason.PermissionDenied => new PermissionDeniedException(refusal),
            _ => new RefusedException(refusal),
        };
    }

    /// <summary>The service said no, and nothing changed.</summary>
    public class RefusedException : HaversackException
    {
        internal RefusedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>The request can never succeed as it is written.</summary>
    public class BadRequestException : RefusedException
    {
        internal BadRequestException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>INVALID_ARGUMENT. A field is missing, malformed or out of range; the message names it.</summary>
    public sealed class InvalidRequestException : BadRequestException
    {
        internal InvalidRequestException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>INVALID_ARGUMENT. The request id was first used for a different request.</summary>
    public sealed class RequestIdReusedException : BadRequestException
    {
        internal RequestIdReusedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>INVALID_ARGUMENT. Published content breaks the pack format.</summary>
    public sealed class InvalidContentException : BadRequestException
    {
        internal InvalidContentException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>INVALID_ARGUMENT. Both sides of a swap, merge or displace are one item.</summary>
    public sealed class SameItemException : BadRequestException
    {
        internal SameItemException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>Something that the request names does not exist.</summary>
    public class NotFoundException : RefusedException
    {
        internal NotFoundException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>NOT_FOUND. The owner or the counterparty does not exist.</summary>
    public sealed class OwnerNotFoundException : NotFoundException
    {
        internal OwnerNotFoundException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>NOT_FOUND. The owner holds no such item: it was taken, used up or never there.</summary>
    public sealed class ItemNotFoundException : NotFoundException
    {
        internal ItemNotFoundException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>NOT_FOUND. The owner has no such container.</summary>
    public sealed class ContainerNotFoundException : NotFoundException
    {
        internal ContainerNotFoundException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>NOT_FOUND. The content has no such item definition, template, recipe, table, source, pool or
    /// version.</summary>
    public sealed class ContentNotFoundException : NotFoundException
    {
        internal ContentNotFoundException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>NOT_FOUND. The roll log has no such roll.</summary>
    public sealed class RollNotFoundException : NotFoundException
    {
        internal RollNotFoundException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>What the request would make is there already.</summary>
    public class AlreadyExistsException : RefusedException
    {
        internal AlreadyExistsException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ALREADY_EXISTS. A transaction with this once key has been committed.</summary>
    public sealed class AlreadyAppliedException : AlreadyExistsException
    {
        internal AlreadyAppliedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ALREADY_EXISTS. Another call has committed with this shared once key.</summary>
    public sealed class OnceKeyTakenException : AlreadyExistsException
    {
        internal OnceKeyTakenException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ALREADY_EXISTS. The owner exists: made from another template, or in the way of an import.</summary>
    public sealed class OwnerExistsException : AlreadyExistsException
    {
        internal OwnerExistsException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ALREADY_EXISTS. The owner has a container with this id.</summary>
    public sealed class ContainerExistsException : AlreadyExistsException
    {
        internal ContainerExistsException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>The rules do not allow it, as things stand.</summary>
    public class RuleBrokenException : RefusedException
    {
        internal RuleBrokenException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. There is no free place for the item.</summary>
    public sealed class NoRoomException : RuleBrokenException
    {
        internal NoRoomException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. Another item covers or blocks the position.</summary>
    public sealed class OccupiedException : RuleBrokenException
    {
        internal OccupiedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The container has no such position, or the item would stick out of it.</summary>
    public sealed class InvalidPositionException : RuleBrokenException
    {
        internal InvalidPositionException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The container or slot does not take this item.</summary>
    public sealed class NotAcceptedException : RuleBrokenException
    {
        internal NotAcceptedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The item would take a container past its weight limit.</summary>
    public sealed class TooHeavyException : RuleBrokenException
    {
        internal TooHeavyException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. Fewer are held than the operation needs.</summary>
    public sealed class NotEnoughException : RuleBrokenException
    {
        internal NotEnoughException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The two items differ, their definition does not stack, or they are drops under
    /// different reservations.</summary>
    public sealed class NotStackableException : RuleBrokenException
    {
        internal NotStackableException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The target stack is at or above its limit.</summary>
    public sealed class StackFullException : RuleBrokenException
    {
        internal StackFullException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The held item would not cover the item that it is to displace.</summary>
    public sealed class NotCoveringException : RuleBrokenException
    {
        internal NotCoveringException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The operation does not apply to this kind of container.</summary>
    public sealed class WrongContainerKindException : RuleBrokenException
    {
        internal WrongContainerKindException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. A bag would end up inside itself.</summary>
    public sealed class BagCycleException : RuleBrokenException
    {
        internal BagCycleException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The bag or container still holds items.</summary>
    public sealed class NotEmptyException : RuleBrokenException
    {
        internal NotEmptyException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The item is bound to its owner, or holds one that is.</summary>
    public sealed class ItemBoundException : RuleBrokenException
    {
        internal ItemBoundException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The counterparty's container is closed to this owner.</summary>
    public sealed class AccessDeniedException : RuleBrokenException
    {
        internal AccessDeniedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The drop is reserved for other players.</summary>
    public sealed class ReservedException : RuleBrokenException
    {
        internal ReservedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The drop lies beyond the stated reach.</summary>
    public sealed class OutOfReachException : RuleBrokenException
    {
        internal OutOfReachException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The counterparty is no vendor, or does not trade this item.</summary>
    public sealed class NotTradedException : RuleBrokenException
    {
        internal NotTradedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The owner has, wears, has bought or has drawn as many as the content
    /// allows.</summary>
    public sealed class LimitReachedException : RuleBrokenException
    {
        internal LimitReachedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The owner or the counterparty is frozen.</summary>
    public sealed class OwnerFrozenException : RuleBrokenException
    {
        internal OwnerFrozenException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. An increment met a value of another type or would leave its bounds.</summary>
    public sealed class AttributeOutOfRangeException : RuleBrokenException
    {
        internal AttributeOutOfRangeException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. Another game server has claimed the owner since.</summary>
    public sealed class StaleClaimException : RuleBrokenException
    {
        internal StaleClaimException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The transaction arrived after its own deadline.</summary>
    public sealed class TooLateException : RuleBrokenException
    {
        internal TooLateException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The owner was created after the transaction was issued.</summary>
    public sealed class OwnerRecreatedException : RuleBrokenException
    {
        internal OwnerRecreatedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The stored data was written by a newer release, and is left untouched.</summary>
    public sealed class NewerFormatException : RuleBrokenException
    {
        internal NewerFormatException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. A grant's table is closed, or it has a price and nothing could drop.</summary>
    public sealed class NothingToDropException : RuleBrokenException
    {
        internal NothingToDropException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The call needs a ledger, and HAVERSACK_LEDGER_URL is "none".</summary>
    public sealed class NoLedgerException : RuleBrokenException
    {
        internal NoLedgerException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The ledger's database is another game's, empty or old; the message says
    /// which.</summary>
    public sealed class LedgerMismatchException : RuleBrokenException
    {
        internal LedgerMismatchException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The import would undo trades on one side only, or the history cannot rule that
    /// out.</summary>
    public sealed class TradedSinceException : RuleBrokenException
    {
        internal TradedSinceException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. Another export is running.</summary>
    public sealed class ExportRunningException : RuleBrokenException
    {
        internal ExportRunningException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>FAILED_PRECONDITION. The export has ended or lapsed, or Redis has lost what it kept. Begin
    /// another.</summary>
    public sealed class ExportLostException : RuleBrokenException
    {
        internal ExportLostException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>The caller's view was out of date. Look again before trying again.</summary>
    public class OutOfSyncException : RefusedException
    {
        internal OutOfSyncException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ABORTED. The owner is not at the expected revision.</summary>
    public sealed class RevisionMismatchException : OutOfSyncException
    {
        internal RevisionMismatchException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ABORTED. An item or a holding is not as the caller expected.</summary>
    public sealed class ExpectationFailedException : OutOfSyncException
    {
        internal ExpectationFailedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ABORTED. The price is not the expected one.</summary>
    public sealed class PriceChangedException : OutOfSyncException
    {
        internal PriceChangedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>ABORTED. The content that was to be replaced, or drawn from, is no longer the latest.</summary>
    public sealed class VersionConflictException : OutOfSyncException
    {
        internal VersionConflictException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>OUT_OF_RANGE. The request or its result would pass a documented limit; the message names
    /// it.</summary>
    public sealed class LimitExceededException : RefusedException
    {
        internal LimitExceededException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>OUT_OF_RANGE. The ledger no longer has the place from which a feed was to go on.</summary>
    public sealed class FeedPositionLostException : RefusedException
    {
        internal FeedPositionLostException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>UNAVAILABLE. A service or Redis did not answer. The outcome is unknown: send the same request
    /// again.</summary>
    public class UnavailableException : HaversackException
    {
        internal UnavailableException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>RESOURCE_EXHAUSTED. The service has too many calls or watchers. Wait, and send the same request
    /// again.</summary>
    public sealed class OverloadedException : UnavailableException
    {
        internal OverloadedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>UNKNOWN. The request was first sent too long ago to tell whether it has been carried out, so this
    /// repeat was not. The outcome stays unknown: look at the owner's history.</summary>
    public sealed class RepeatTooLateException : UnavailableException
    {
        internal RepeatTooLateException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>INTERNAL. A fault in Haversack; the service's log has the details.</summary>
    public sealed class InternalException : HaversackException
    {
        internal InternalException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>The caller was turned away, and nothing was done.</summary>
    public class NotAllowedException : HaversackException
    {
        internal NotAllowedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>UNAUTHENTICATED. The call has no bearer token, or one that the service does not know.</summary>
    public sealed class UnauthenticatedException : NotAllowedException
    {
        internal UnauthenticatedException(Refusal refusal) : base(refusal) { }
    }

    /// <summary>PERMISSION_DENIED. The token's role does not allow this call.</summary>
    public sealed class PermissionDeniedException : NotAllowedException
    {
        internal PermissionDeniedException(Refusal refusal) : base(refusal) { }
    }
}
