// A game server's part in the sample game: a boss dies, a player loots it, and then tidies the bag.
package main

import (
	"context"
	"errors"
	"fmt"

	pb "haversack/v1"
)

func main() {
	ctx := context.Background()
	inventory := pb.NewInventoryServiceClient(connect("HAVERSACK_INVENTORY_ADDRESS", "127.0.0.1:50051"))
	loot := pb.NewLootServiceClient(connect("HAVERSACK_LOOT_ADDRESS", "127.0.0.1:50052"))
	create := func(template string) string {
		// An example should leave nothing behind.
		request := &pb.CreateInventoryRequest{Owner: template + "-" + newID(), Template: template, LifetimeSeconds: 3600}
		return orStop(inventory.CreateInventory(ctx, request)).Snapshot.Owner
	}
	player, zone := create("player"), create("zone")
	var mirrored mirror
	go mirrored.follow(inventory, player)
	view := orStop(mirrored.waitFor(1))
	fmt.Println(player, "enters", zone)

	dropped := orStop(loot.Drop(ctx, &pb.DropRequest{
		Zone:      zone,
		RequestId: newID(),
		Origin:    &pb.LootOrigin{Origin: &pb.LootOrigin_Source{Source: "barrow_king"}},
		Scatter:   &pb.Scatter{Origin: &pb.Point{X: 1200, Y: -340}},
	}))
	for _, drop := range dropped.Drops {
		request := &pb.PickupRequest{Player: player, RequestId: newID(), Zone: zone, ItemId: drop.Id, Note: "looted the boss"}
		pickup := orStop(loot.Pickup(ctx, request))
		fmt.Print("Picked up ", pickup.PickedUp, " ", drop.Definition)
		if pickup.Outcome.Replayed {
			fmt.Print(" (replayed)")
		}
		fmt.Println()
		view = orStop(mirrored.waitFor(pickup.Outcome.Revision))
	}

	torch, scroll := first(view, "torch"), first(view, "homeward_scroll")
	click := func() (*pb.ApplyResponse, error) {
		displace := &pb.DisplaceOperation{Held: asSeen(torch), Occupant: asSeen(scroll), To: scroll.Position}
		operations := []*pb.Operation{{Kind: &pb.Operation_Displace{Displace: displace}}}
		return inventory.Apply(ctx, &pb.ApplyRequest{Transaction: &pb.Transaction{Owner: player, RequestId: newID(), Operations: operations}})
	}
	view = orStop(mirrored.waitFor(orStop(click()).Outcome.Revision))
	fmt.Println("The torch displaced the scroll")

	var stale *refusal
	if response, err := click(); !errors.As(err, &stale) {
		orStop(response, err)
	} else {
		fmt.Println("A stale click:", stale.reason, "in operation", stale.operation, "at revision", stale.revision)
		view = orStop(mirrored.waitFor(stale.revision))
	}
	show(view)
}

// asSeen refuses the transaction unless the item is still as the player saw it.
func asSeen(item *pb.Item) *pb.ItemRef {
	return &pb.ItemRef{Item: &pb.ItemRef_Id{Id: item.Id}, ExpectedPosition: item.Position, ExpectedCount: &item.Count}
}

func first(view *pb.Snapshot, definition string) *pb.Item {
	for _, item := range view.Items {
		if item.Definition == definition {
			return item
		}
	}
	return nil
}

func show(view *pb.Snapshot) {
	fmt.Printf("The mirror at revision %d:\n", view.Revision)
	for _, item := range view.Items {
		fmt.Printf("  %d %s in %s", item.Count, view.Definitions[item.Definition].Name, item.Position.Container)
		if cell := item.Position.GetCell(); cell != nil {
			fmt.Printf(" at %d,%d", cell.X, cell.Y)
		}
		fmt.Println()
	}
}
