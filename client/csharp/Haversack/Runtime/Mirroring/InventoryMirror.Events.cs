using System;
using System.Collections.Generic;
using System.Linq;
using Haversack.V1;

namespace Haversack
{
    // What a mirror tells the game. All but OnOwnRefusal runs on the mirror's context.
    public sealed partial class InventoryMirror
    {
        /// <summary>An item is new to the mirror. A first read raises it for every item.</summary>
        public event EventHandler<ItemEventArgs>? ItemAdded;

        public event EventHandler<ItemEventArgs>? ItemRemoved;

        public event EventHandler<ItemChangedEventArgs>? ItemChanged;

        /// <summary>It follows the item events of a commit, a snapshot or a disappearance.</summary>
        public event EventHandler<ContentsChangedEventArgs>? ContentsChanged;

        /// <summary>One of this client's own calls was refused for lack of room, or for weight.</summary>
        public event EventHandler<NoRoomEventArgs>? NoRoom;

        /// <summary>The stream is lost, or has begun to be refused. The views stay as they are, and the mirror keeps trying.</summary>
        public event EventHandler<DisconnectedEventArgs>? Disconnected;

        /// <summary>Every owner is up to date again. The events that were missed have come before it.</summary>
        public event EventHandler<EventArgs>? Reconnected;

        public event EventHandler<CatalogChangedEventArgs>? CatalogChanged;

        /// <summary>Is given what a handler throws, which stops neither the mirror nor the other handlers.</summary>
        public Action<Exception> OnHandlerError { get; set; } = Console.Error.WriteLine;

        private void Show(Followed followed, InventoryView? view, Delta? delta)
        {
            var (owner, old) = (followed.Owner, followed.Shown);
            lock (_lock)
            {
                followed.Shown = view;
            }
            if (!IsFollowed(followed) || (old ?? view) is null)
            {
                return;
            }
            // Across a snapshot, the events are the difference.
            var ids = delta is null ? Ids(old).Union(Ids(view)) : delta.Removed.Concat(delta.Added.Concat(delta.Changed).Select(item => item.Id));
            foreach (string id in ids)
            {
                switch (old?.Find(id), view?.Find(id))
                {
                    case (null, { } item):
                        Raise(ItemAdded, new ItemEventArgs(owner, item));
                        break;
                    case ({ } item, null):
                        Raise(ItemRemoved, new ItemEventArgs(owner, item));
                        break;
                    case ({ } before, { } item) when !before.Equals(item):
                        Raise(ItemChanged, new ItemChangedEventArgs(owner, item, before));
                        break;
                }
            }
            Raise(ContentsChanged, new ContentsChangedEventArgs(owner, view, delta));

            static IEnumerable<string> Ids(InventoryView? view) => view?.ItemsById.Keys ?? Enumerable.Empty<string>();
        }

        private void OnHeartbeat(Watch watch, Heartbeat heartbeat)
        {
            bool wasLost;
            lock (_lock)
            {
                wasLost = _hasBeenLive && _outage is not null;
                (_live, _outage, _hasBeenLive) = (watch == _wanted ? watch : null, null, true);
                foreach (var followed in watch.Owners)
                {
                    followed.HasBeenRead = true;
                }
            }
            if (wasLost)
            {
                Raise(Reconnected, EventArgs.Empty);
            }
            var before = CatalogVersion;
            CatalogVersion = heartbeat.CatalogVersion;
            if (before is not null && before != CatalogVersion)
            {
                Raise(CatalogChanged, new CatalogChangedEventArgs(heartbeat.CatalogVersion));
            }
        }

        private void OnLost(HaversackException error)
        {
            bool isNews;
            lock (_lock)
            {
                isNews = _hasBeenLive && (_outage is null || (_outage.IsOutcomeUnknown && !error.IsOutcomeUnknown));
                (_live, _outage) = (null, error);
            }
            if (isNews)
            {
                Raise(Disconnected, new DisconnectedEventArgs(error));
            }
            Notify();
        }

        private void OnOwnRefusal(string owner, RefusedException error)
        {
            lock (_lock)
            {
                if (!_owners.TryGetValue(owner, out var followed))
                {
                    return;
                }
                if (error is OutOfSyncException && error.Revision != followed.Received?.Revision)
                {
                    Reopen();
                }
            }
            if (error is NoRoomException or TooHeavyException)
            {
                _dispatcher.Post(() => Raise(NoRoom, new NoRoomEventArgs(owner, error)));
            }
        }

        private void Raise<T>(EventHandler<T>? handlers, T arguments)
        {
            if (handlers is null || _isDisposed)
            {
                return;
            }
            foreach (var handler in handlers.GetInvocationList().Cast<EventHandler<T>>())
            {
                try
                {
                    handler(this, arguments);
                }
                catch (Exception error)
                {
                    OnHandlerError(error);
                }
            }
        }
    }
}
