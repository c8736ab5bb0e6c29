using System;
using System.Collections.Generic;
using System.Linq;
using Haversack.V1;

namespace Haversack
{
    // The questions that a game asks of a view.
    public sealed partial class InventoryView
    {
        /// <summary>Every item in search order: each container's, followed by those in its bags.</summary>
        public IEnumerable<Item> Items => Info.Containers.SelectMany(WithBags);

        public IEnumerable<Item> Unseen => Items.Where(item => item.Unseen);

        /// <summary>The weight that counts against the owner's limit: all but overflow and the sealed containers.</summary>
        public double CarriedWeight =>
            Math.Round(Info.Containers.SkipLast(1).Where(name => !_containers[name].Spec.Sealed).Sum(WeightOf), 3);

        public Item? Find(string itemId) => _items.GetValueOrDefault(itemId);

        /// <summary>The rules of an item's definition: its display name, size, stack limit and tags.</summary>
        public ItemRules RulesOf(Item item) => _definitions[item.Definition];

        /// <summary>What lies directly in a container, in search order.</summary>
        public IEnumerable<Item> ItemsIn(string container) =>
            (_byContainer ??= _items.Values.OrderBy(Rank).ToLookup(item => item.Position.Container))[container];

        public Item? First(string definition) => Items.FirstOrDefault(item => item.Definition == definition);

        /// <summary>How many of a definition the owner has, over all its stacks.</summary>
        public long Count(string definition) => _items.Values.Where(item => item.Definition == definition).Sum(item => item.Count);

        /// <summary>The items that have a tag, or one below it: Item.Weapon.Sword satisfies Item.Weapon. Case is ignored.</summary>
        public IEnumerable<Item> Tagged(string tag) =>
            Items.Where(item => RulesOf(item).Tags.Any(held => (held + ".").StartsWith(tag + ".", StringComparison.OrdinalIgnoreCase)));

        /// <summary>All that is in an item's containers, at any depth, its parts included.</summary>
        public IEnumerable<Item> Inside(Item bag) => bag.Containers.SelectMany(WithBags);

        /// <summary>What lies in an item's slots, with all that is inside that.</summary>
        public IEnumerable<Item> PartsOf(Item item) => item.Containers.Where(id => _containers[id].Spec.Slots.Count > 0).SelectMany(WithBags);

        /// <summary>The slots of an item's container that have not been opened.</summary>
        public IEnumerable<string> ClosedSlots(string container)
        {
            var found = _containers[container];
            long opened = Find(found.Bag) is { } holder && holder.Attributes.TryGetValue("slots", out var value) ? value.Integer : 0;
            return found.Spec.Slots.TakeLast(found.Spec.ClosedSlots - (int)Math.Clamp(opened, 0, int.MaxValue)).Select(slot => slot.Name);
        }

        /// <summary>The owner's own container that this one lies in, which may be itself.</summary>
        public Container Outermost(string container) =>
            Find(_containers[container].Bag) is { } bag ? Outermost(bag.Position.Container) : _containers[container];

        /// <summary>What a search would find, in its order: nothing worn or sealed, unless its container is named.</summary>
        public IEnumerable<Item> Available(params string[] within) =>
            (within.Length > 0 ? within.SelectMany(name => Search(name, true)) : Info.Containers.SelectMany(name => Search(name, false)))
                .GroupBy(item => item.Id, (_, same) => same.First());

        /// <summary>The weight of a container's items, with what lies in its bags.</summary>
        public double WeightOf(string container) => WithBags(container).Sum(item => Math.Round(RulesOf(item).Weight * 1000) * item.Count) / 1000;

        /// <summary>The cells that an item in a grid covers.</summary>
        public IEnumerable<(int X, int Y)> CellsOf(Item item) =>
            item.Position.Cell is { } cell ? Footprint(RulesOf(item), cell) : Enumerable.Empty<(int, int)>();

        /// <summary>The item that covers a cell, whether or not its anchor is there.</summary>
        public Item? ItemAt(string container, int x, int y) => _covered.GetOrAdd(container, MapCells).GetValueOrDefault((x, y));

        public Item? ItemInSlot(string equipment, string slot) =>
            ItemsIn(equipment).FirstOrDefault(item => item.Position.SpotCase == Position.SpotOneofCase.Slot && item.Position.Slot == slot);

        public Item? ItemInSlot(string hotbar, int index) =>
            ItemsIn(hotbar).FirstOrDefault(item => item.Position.SpotCase == Position.SpotOneofCase.Index && item.Position.Index == index);

        /// <summary>What is in hand in a hotbar, by default the owner's first.</summary>
        public Item? ActiveItem(string? hotbar = null)
        {
            hotbar ??= Info.Containers.FirstOrDefault(name => _containers[name].Spec.Kind == ContainerKind.Hotbar);
            return hotbar is not null && _containers[hotbar].HasActive ? ItemInSlot(hotbar, _containers[hotbar].Active) : null;
        }

        /// <summary>Whether a shape fits at a place in a grid, once the items with these ids are gone.</summary>
        public bool IsFree(Position at, ItemRules shape, params string[] ignoring)
        {
            var cell = at.Cell ?? throw new ArgumentException("The position names no cell", nameof(at));
            return Footprint(shape, cell).All(each =>
                IsInside(at.Container, each.X, each.Y) && (ItemAt(at.Container, each.X, each.Y) is not { } other || ignoring.Contains(other.Id)));
        }

        /// <summary>A cell's flat index, counted row by row.</summary>
        public int IndexOf(string container, int x, int y) =>
            IsInside(container, x, y) ? y * _containers[container].Spec.Width + x : throw new ArgumentException($"{container} has no cell {x},{y}");

        public (int X, int Y) CellOf(string container, int index) =>
            _containers[container].Spec is var spec && index >= 0 && index < spec.Width * spec.Height
                ? (index % spec.Width, index / spec.Width)
                : throw new ArgumentException($"{container} has no cell number {index}");

        private static IEnumerable<(int X, int Y)> Footprint(ItemRules rules, Cell at) =>
            from row in Enumerable.Range(0, rules.Height)
            from column in Enumerable.Range(0, rules.Width)
            where rules.Shape.Count == 0 || rules.Shape[row][column] == '#'
            select (at.Rotation & 3) switch
            {
                0 => (at.X + column, at.Y + row),
                1 => (at.X + rules.Height - 1 - row, at.Y + column),
                2 => (at.X + rules.Width - 1 - column, at.Y + rules.Height - 1 - row),
                _ => (at.X + row, at.Y + rules.Width - 1 - column),
            };

        private bool IsInside(string container, int x, int y) =>
            _containers[container].Spec is var spec && x >= 0 && x < spec.Width && y >= 0 && y < spec.Height;

        private Dictionary<(int, int), Item> MapCells(string container) =>
            ItemsIn(container).SelectMany(CellsOf, (item, cell) => (item, cell)).ToDictionary(each => each.cell, each => each.item);

        private IEnumerable<Item> WithBags(string container) => ItemsIn(container).Concat(ItemsIn(container).SelectMany(Inside));

        private IEnumerable<Item> Search(string container, bool isNamed)
        {
            var spec = _containers[container].Spec;
            var direct = isNamed || !spec.Sealed ? ItemsIn(container) : Enumerable.Empty<Item>();
            return direct
                .Where(_ => isNamed || spec.Slots.Count == 0)
                .Concat(direct.SelectMany(item => item.Containers).SelectMany(inner => Search(inner, false)));
        }

        private (int, int, int, ulong) Rank(Item item)
        {
            var at = item.Position;
            int slot = at.Slot.Length == 0 ? at.Index : _containers[at.Container].Spec.Slots.TakeWhile(each => each.Name != at.Slot).Count();
            return (at.Cell?.Y ?? 0, at.Cell?.X ?? 0, slot, item.Arrival);
        }
    }
}
