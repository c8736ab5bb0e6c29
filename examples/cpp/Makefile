# Builds build/play. The Debian packages that it needs are listed in .ci/install-cpp.
PROTOS := ../../protos
BUILD ?= build
GRPC_PLUGIN ?= $(shell command -v grpc_cpp_plugin)

SOURCES := $(wildcard $(PROTOS)/haversack/v1/*.proto)
MESSAGES := $(SOURCES:$(PROTOS)/%.proto=$(BUILD)/%.pb.o)
STUBS := $(BUILD)/haversack/v1/inventory.grpc.pb.o $(BUILD)/haversack/v1/loot.grpc.pb.o
EXAMPLE := $(patsubst %.cc,$(BUILD)/%.o,$(wildcard *.cc))
COMPILE := $(CXX) -std=c++20 -isystem $(BUILD) $(shell pkg-config --cflags grpc++ protobuf) $(CXXFLAGS)

$(BUILD)/play: $(EXAMPLE) $(MESSAGES) $(STUBS)
	$(CXX) -o $@ $^ $(LDFLAGS) $(shell pkg-config --libs grpc++ protobuf) -pthread

$(EXAMPLE): $(BUILD)/%.o: %.cc $(wildcard *.h) $(BUILD)/.generated
	$(COMPILE) -Wall -Wextra -c -o $@ $<

$(MESSAGES) $(STUBS): %.o: $(BUILD)/.generated
	$(COMPILE) -c -o $@ $*.cc

$(BUILD)/.generated: $(SOURCES)
	mkdir -p $(BUILD)
	protoc -I $(PROTOS) --cpp_out=$(BUILD) --grpc_out=$(BUILD) --plugin=protoc-gen-grpc=$(GRPC_PLUGIN) $^
	touch $@
