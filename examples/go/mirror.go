package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"

	pb "haversack/v1"
)

// A mirror is a live copy of one owner. Each change makes a new snapshot, so any goroutine may keep one.
type mirror struct {
	latest atomic.Pointer[pb.Snapshot]
}

// follow watches the owner for ever, and resumes after any break.
func (m *mirror) follow(inventory pb.InventoryServiceClient, owner string) {
	for tries := 0; ; tries++ {
		watched := &pb.WatchedOwner{Owner: owner, ResumeToken: m.latest.Load().GetCommitId()}
		err := m.watch(inventory, watched, func() { tries = 0 })
		fmt.Fprintln(os.Stderr, "Resuming the watch:", err)
		pause(tries)
	}
}

// watch returns why its stream ended.
func (m *mirror) watch(inventory pb.InventoryServiceClient, watched *pb.WatchedOwner, onHeartbeat func()) error {
	ctx, cancel := context.WithCancel(authorized(context.Background()))
	defer cancel()
	patience, parts := attemptTimeout, &pb.Snapshot{}
	silence := time.AfterFunc(patience, cancel)
	defer silence.Stop()
	stream, err := inventory.Watch(ctx, &pb.WatchRequest{Owners: []*pb.WatchedOwner{watched}})
	for err == nil {
		var response *pb.WatchResponse
		response, err = stream.Recv()
		for _, each := range response.GetEvents() {
			switch event := each.Event.(type) {
			case *pb.WatchEvent_Snapshot:
				fmt.Fprintln(os.Stderr, "Snapshot at revision", event.Snapshot.Revision)
				m.latest.Store(event.Snapshot)
			case *pb.WatchEvent_SnapshotPart:
				if proto.Merge(parts, event.SnapshotPart.Snapshot); event.SnapshotPart.IsLast {
					m.latest.Store(parts)
					parts = &pb.Snapshot{}
				}
			case *pb.WatchEvent_Delta:
				if event.Delta.ParentCommitId != m.latest.Load().GetCommitId() {
					return errors.New("a delta does not follow the copy")
				}
				m.latest.Store(after(m.latest.Load(), event.Delta))
			case *pb.WatchEvent_Absent:
				m.latest.Store(nil)
			case *pb.WatchEvent_Heartbeat:
				patience = time.Duration(3 * event.Heartbeat.IntervalSeconds * float64(time.Second))
				onHeartbeat()
			}
		}
		silence.Reset(patience)
	}
	return err
}

func (m *mirror) waitFor(revision uint64) (*pb.Snapshot, error) {
	for start := time.Now(); time.Since(start) < callTimeout; time.Sleep(time.Millisecond) {
		if view := m.latest.Load(); view.GetRevision() >= revision {
			return view, nil
		}
	}
	return nil, fmt.Errorf("the watch did not reach revision %d", revision)
}

func after(before *pb.Snapshot, delta *pb.Delta) *pb.Snapshot {
	next := &pb.Snapshot{
		Owner:       before.Owner,
		Revision:    delta.Revision,
		CommitId:    delta.CommitId,
		Info:        before.Info,
		Containers:  changed(before.Containers, delta.RemovedContainers, delta.Containers),
		Items:       changed(before.Items, delta.Removed, append(delta.Added, delta.Changed...)),
		Definitions: map[string]*pb.ItemRules{},
	}
	for _, definitions := range []map[string]*pb.ItemRules{before.Definitions, delta.Definitions} {
		for id, rules := range definitions {
			next.Definitions[id] = rules
		}
	}
	if delta.Info != nil {
		next.Info = delta.Info
	}
	return next
}

func changed[T interface{ GetId() string }](before []T, removed []string, stored []T) (result []T) {
	isOutdated := map[string]bool{}
	for _, id := range removed {
		isOutdated[id] = true
	}
	for _, each := range stored {
		isOutdated[each.GetId()] = true
	}
	for _, each := range before {
		if !isOutdated[each.GetId()] {
			result = append(result, each)
		}
	}
	return append(result, stored...)
}
