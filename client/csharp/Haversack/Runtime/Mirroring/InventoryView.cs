using System;
using System.Collections.Concurrent;
using System.Collections.Generic;
using System.Diagnostics.CodeAnalysis;
using System.Linq;
using Haversack.V1;

namespace Haversack
{
    /// <summary>
    /// One owner's inventory at one revision. It never changes, so any thread may keep and read one.
    /// Views share their messages: clone an item before you alter it.
    /// </summary>
    public sealed partial class InventoryView
    {
        private readonly Dictionary<string, Container> _containers;
        private readonly Dictionary<string, Item> _items;
        private readonly Dictionary<string, ItemRules> _definitions;
        private readonly ConcurrentDictionary<string, Dictionary<(int, int), Item>> _covered = new();
        private ILookup<string, Item>? _byContainer;

        public InventoryView(Snapshot snapshot)
        {
            (Owner, Revision, CommitId, Info) = (snapshot.Owner, snapshot.Revision, snapshot.CommitId, snapshot.Info);
            _containers = snapshot.Containers.ToDictionary(container => container.Id);
            _items = snapshot.Items.ToDictionary(item => item.Id);
            _definitions = new(snapshot.Definitions);
        }

        private InventoryView(InventoryView before, Delta delta)
        {
            (Owner, Revision, CommitId, Info) = (before.Owner, delta.Revision, delta.CommitId, delta.Info ?? before.Info);
            _containers = Changed(before._containers, delta.RemovedContainers, delta.Containers.Select(each => (each.Id, each)));
            _items = Changed(before._items, delta.Removed, delta.Added.Concat(delta.Changed).Select(each => (each.Id, each)));
            _definitions = Changed(before._definitions, Array.Empty<string>(), delta.Definitions.Select(each => (each.Key, each.Value)));
        }

        public string Owner { get; }

        public ulong Revision { get; }

        /// <summary>Names this exact state. After a restore, a revision may come twice, and this never does.</summary>
        public string CommitId { get; }

        public OwnerInfo Info { get; }

        public IReadOnlyDictionary<string, Container> Containers => _containers;

        public IReadOnlyDictionary<string, Item> ItemsById => _items;

        public IReadOnlyDictionary<string, ItemRules> Definitions => _definitions;

        /// <summary>Makes the view after a delta. Returns false if the delta does not follow this one.</summary>
        public bool TryApply(Delta delta, [NotNullWhen(true)] out InventoryView? after)
        {
            after = delta.ParentCommitId == CommitId ? new InventoryView(this, delta) : null;
            return after is not null;
        }

        /// <summary>The snapshot that the service would send at this revision.</summary>
        public Snapshot ToSnapshot() => new()
        {
            Owner = Owner,
            Revision = Revision,
            CommitId = CommitId,
            Info = Info,
            Containers = { _containers.Values.OrderBy(container => container.Id, StringComparer.Ordinal) },
            Items = { _items.Values.OrderBy(item => item.Arrival) },
            Definitions = { _items.Values.Select(item => item.Definition).Distinct().ToDictionary(id => id, id => _definitions[id]) },
        };

        private static Dictionary<string, T> Changed<T>(Dictionary<string, T> before, IList<string> removed, IEnumerable<(string, T)> stored)
        {
            if (removed.Count == 0 && !stored.Any())
            {
                return before;
            }
            var after = new Dictionary<string, T>(before);
            foreach (string id in removed)
            {
                after.Remove(id);
            }
            foreach (var (id, value) in stored)
            {
                after[id] = value;
            }
            return after;
        }
    }
}
