using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using Haversack.V1;

namespace Haversack.Tests
{
    /// <summary>Prints what the parts without I/O give, for the caller to compare with the vectors and the Python SDK.</summary>
    internal static class Answers
    {
        /// <summary>Reads a snapshot, and then a delta on each line.</summary>
        public static void Deltas()
        {
            InventoryView? view = null;
            while (Console.ReadLine() is { } line)
            {
                var each = WatchEvent.Parser.ParseJson(line);
                if (each.Snapshot is not null)
                {
                    view = new InventoryView(each.Snapshot);
                }
                else if (view!.TryApply(each.Delta, out var after))
                {
                    view = after;
                }
                Console.WriteLine(view.ToSnapshot());
            }
        }

        public static void Queries()
        {
            static string Ids(IEnumerable<Item?> items) => string.Join(",", items.Select(item => item?.Id ?? "-"));
            static string Grams(double weight) => Math.Round(weight * 1000).ToString(CultureInfo.InvariantCulture);

            while (Console.ReadLine() is { } line)
            {
                var view = new InventoryView(Snapshot.Parser.ParseJson(line));
                Console.WriteLine($"{Ids(view.Items)} {Ids(view.Unseen)} {Ids(view.Available())} {Ids(view.Tagged("item.WEAPON"))}");
                Console.WriteLine($"{Grams(view.CarriedWeight)} {Ids(new[] { view.ActiveItem() })}");
                foreach (var item in view.Items)
                {
                    Console.WriteLine($"{view.Count(item.Definition)} {view.First(item.Definition)!.Id} {Ids(view.Inside(item))} {Ids(view.PartsOf(item))}");
                    Console.WriteLine(string.Concat(view.CellsOf(item).OrderBy(cell => cell)));
                }
                foreach (var (id, spec) in view.ToSnapshot().Containers.Select(each => (each.Id, each.Spec)))
                {
                    Console.WriteLine($"{Ids(view.ItemsIn(id))} {Ids(view.Available(id))} {Grams(view.WeightOf(id))} {view.Outermost(id).Id}");
                    Console.WriteLine($"{Ids(spec.Slots.Select(slot => view.ItemInSlot(id, slot.Name)))} {string.Join(",", view.ClosedSlots(id))}");
                    var cells = Enumerable.Range(0, spec.Width * spec.Height).Select(index => view.CellOf(id, index)).ToList();
                    var shape = new ItemRules { Width = 2, Height = 3 };
                    var free = cells.Where(cell => view.IsFree(Position.InGrid(id, cell.X, cell.Y, rotation: 1), shape));
                    Console.WriteLine($"{Ids(cells.Select(cell => view.ItemAt(id, cell.X, cell.Y)))} {string.Join(",", free.Select(cell => view.IndexOf(id, cell.X, cell.Y)))}");
                }
            }
        }

        public static void Operations()
        {
            var item = new Item { Id = "a", Count = 2, Revision = 7, Position = Position.InGrid("bag", 0, 0) };
            var operations = new[]
            {
                Ops.Add("gold", 5, Destination.In("wallet", "bag").OrOverflow()),
                Ops.Remove(Lot.Tagged("Item.Junk", 0).Within("bag"), withContents: true),
                Ops.Place(item.AsSeen(), Position.InGrid("bag", 1, 2, 3)),
                Ops.Swap(item.Unchanged(), ItemRef.At(Position.InSlot("hotbar", 0))),
                Ops.Displace(item, "b", Position.OnGround("ground", 1, 2, 3, 4)),
                Ops.Merge(ItemRef.ResultOf(0), ItemRef.Active(), atMost: 3),
                Ops.Split(item, 1, ItemRef.ResultOf(1).Inside("pocket")),
                Ops.Transfer(Lot.EverythingIn("mail"), Destination.In(((ItemRef)item).Inside()).OrLeave()),
                Ops.Sort("bag"),
                Ops.Set(item, "name", "Sting"),
                Ops.Set(item, "cursed", false),
                Ops.Unset(item, "name"),
                Ops.Increment(item, "fuel", -1, atLeast: 0),
                Ops.Increment(item, "heat", 0.5, atMost: 9),
                Ops.Equip(item, "head", "gear", "stash"),
                Ops.Unequip(ItemRef.At(Position.InSlot("gear", "head")), Position.InGrid("bag", 0, 0)),
                Ops.Select(0),
                Ops.Select(null, "belt"),
                Ops.Cycle(backwards: true),
                Ops.Give(Lot.PartOf(item, 1), "mail", Authority.Server),
                Ops.Take(item, "bag"),
                Ops.Trade(new Lot[] { item }, new[] { Lot.Of("gold", 3) }),
                Ops.Buy(Lot.Of("torch", 2), 0),
                Ops.Sell(item, 4, "wallet"),
                Ops.Event("Event.Inventory.DropItem", item, "ground"),
                Ops.Craft("bread", 2, "bag", new ItemRef[] { item }),
                Ops.MarkSeen(item),
                Ops.Expect(Lot.Of("key")),
                Ops.ExpectNo(Lot.Of("curse")),
                Ops.AddContainer("tab", new ContainerSpec { Kind = ContainerKind.List }),
                Ops.RemoveContainer("tab"),
                Ops.Resize("bag", 3, 4, NoRoomPolicy.Overflow),
                Ops.SetAccess("bank", withdraw: new AccessChange { AddMembers = { "ada" } }),
                Ops.SetLifetime(TimeSpan.Zero),
                Ops.Freeze("fraud"),
                Ops.Unfreeze(),
                Ops.Claim(),
            };
            Console.WriteLine(new Transaction { Operations = { operations } });
        }

        public static void Methods() =>
            Console.WriteLine(string.Join(" ", typeof(InventoryClient).GetMethods().Concat(typeof(LootClient).GetMethods()).Select(each => each.Name)));
    }
}
