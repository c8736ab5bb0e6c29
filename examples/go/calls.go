package main

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"math"
	mathrand "math/rand"
	"os"
	"strconv"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

const (
	attemptTimeout = 5 * time.Second
	callTimeout    = 30 * time.Second
)

// A refusal is the service's own "no". After any other error, the call may have taken effect.
type refusal struct {
	message, reason, operation string
	revision                   uint64
}

func (r *refusal) Error() string { return fmt.Sprintf("%s (%s)", r.message, r.reason) }

// asRefusal reads a failed call's trailers. It returns nil unless the service refused the call.
func asRefusal(err error, trailers metadata.MD) *refusal {
	first := func(key string) string { return append(trailers.Get(key), "")[0] }
	switch status.Code(err) {
	case codes.Unavailable, codes.ResourceExhausted, codes.Unknown, codes.Internal:
		return nil
	}
	if first("haversack-reason") == "" {
		return nil
	}
	revision, _ := strconv.ParseUint(first("haversack-revision"), 10, 64)
	return &refusal{status.Convert(err).Message(), first("haversack-reason"), first("haversack-operation"), revision}
}

// repeat sends one request until its outcome is known. The request never changes, so neither does its id.
func repeat(ctx context.Context, method string, request, reply any, channel *grpc.ClientConn, send grpc.UnaryInvoker, options ...grpc.CallOption) error {
	first, headers := time.Now(), authorized(ctx)
	for tries := 0; ; tries++ {
		attempt, cancel := context.WithTimeout(headers, attemptTimeout)
		var trailers metadata.MD
		err := send(attempt, method, request, reply, channel, append(options, grpc.Trailer(&trailers))...)
		cancel()
		// Being turned away on a repeat says nothing about the attempts before it.
		isTurnedAway := status.Code(err) == codes.Unauthenticated || status.Code(err) == codes.PermissionDenied
		if refused := asRefusal(err, trailers); refused != nil && !(isTurnedAway && tries > 0) {
			return refused
		}
		if err == nil || ctx.Err() != nil || time.Since(first) > callTimeout {
			return err
		}
		pause(tries)
		age := strconv.FormatInt(time.Since(first).Milliseconds(), 10)
		headers = metadata.AppendToOutgoingContext(authorized(ctx), "haversack-age-ms", age)
	}
}

// pause doubles up to a second, with jitter so that callers spread out.
func pause(tries int) {
	milliseconds := math.Min(25*math.Pow(2, float64(tries)), 1000) * (1 + mathrand.Float64()) / 2
	time.Sleep(time.Duration(milliseconds) * time.Millisecond)
}

func authorized(ctx context.Context) context.Context {
	if token := os.Getenv("HAVERSACK_TOKEN"); token != "" {
		return metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+token)
	}
	return ctx
}

// connect opens a channel to the address in a variable, over TLS if HAVERSACK_CA_FILE is set.
func connect(variable, address string) *grpc.ClientConn {
	if given := os.Getenv(variable); given != "" {
		address = given
	}
	security := grpc.WithInsecure()
	if path := os.Getenv("HAVERSACK_CA_FILE"); path != "" {
		security = grpc.WithTransportCredentials(orStop(credentials.NewClientTLSFromFile(path, "")))
	}
	// gRPC's own back-off grows to two minutes, which would outlast any restart.
	reconnect := backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: time.Second}
	return orStop(grpc.Dial(address, security, grpc.WithNoProxy(), grpc.WithUnaryInterceptor(repeat),
		grpc.WithConnectParams(grpc.ConnectParams{Backoff: reconnect, MinConnectTimeout: attemptTimeout}),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: 10 * time.Second, Timeout: 5 * time.Second}),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))))
}

func newID() string {
	bytes := make([]byte, 16)
	orStop(rand.Read(bytes))
	return hex.EncodeToString(bytes)
}

// orStop ends the example at an error. A game would tell the player, and go on.
func orStop[T any](value T, err error) T {
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
	return value
}
