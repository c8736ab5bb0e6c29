# Builds build/play, without a network, from the Debian packages that .ci/install-go lists.
PROTOS := ../../protos

build/play: $(wildcard *.go $(PROTOS)/haversack/v1/*.proto)
	mkdir -p build/src
	protoc -I $(PROTOS) --go_out=build/src --go-grpc_out=build/src $(PROTOS)/haversack/v1/*.proto
	$(GO) vet .
	$(GO) build -o $@ .

GO := GO111MODULE=off GOPATH=$(CURDIR)/build:/usr/share/gocode go
