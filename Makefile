# Every target installs what it needs into .venv; Python 3.11+ and make are enough.
PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
CONDA_TOOL := $(BIN)/python -m haversack_tools.local.conda
COMPOSE ?= scripts/compose
LUA := inventory_service loot_service service_kit
CPP := $(wildcard client/cpp/*/*.cc client/cpp/src/*.h client/cpp/include/*/*.h examples/cpp/*.cc examples/cpp/*.h)
GDSCRIPT := examples/relay/godot tests/system/languages
CSHARP_MESSAGES ?= client/csharp/Haversack/Runtime/Messages
STORAGE := tests/inventory tests/ledger tests/loot
# The cursor's tests are slow, and ask the service for nothing that the inventory's do not.
BEHAVIOUR := --ignore tests/client/cursor tests/client $(STORAGE) tests/model
ACROSS_SHARDS := tests/system/backup/test_live_export.py \
	$(patsubst %,tests/tools/support/test_%.py,audit backup doubts loot_data restore)
AREAS := $(sort $(foreach file,$(wildcard tests/*/test_*.py),$(word 2,$(subst /, ,$(file)))))
BY_FILE := --dist loadfile --no-loadscope-reorder
# Container images often set this, and each of the tests' processes would then compile the sources again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: csharp demo run up publish down certificates quick test bench chaos test-chaos test-cluster test-servers test-browser test-cpp test-csharp test-go test-godot test-languages test-games test-docker test-install lint format generate freeze vectors clean

demo: .venv/.installed
	$(BIN)/haversack demo

run: .venv/.installed
	exec $(BIN)/haversack dev $(if $(DAYS),--days $(DAYS))

up:
	@scripts/make-secrets
	@$(COMPOSE) up --build --wait inventory loot console || { $(COMPOSE) logs --tail 10; exit 1; }
	@$(COMPOSE) run --rm --no-deps --no-TTY publish
	@echo "Haversack is up. Its tokens are in .env, and \`make down\` stops it."
	@echo "The console is at http://$$($(COMPOSE) port console 8750). Sign in with one of those tokens."

# Unlike `up`, it also replaces content that came from elsewhere. Without any argument, Compose would give the job its usual one.
publish:
	@$(COMPOSE) run --rm --no-deps --no-TTY publish --timeout 60 $(ARGS)

down:
	$(COMPOSE) down

certificates:
	@scripts/make-certificates $(NAMES)

quick: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pytest -q -m "not server" $(ARGS)

# Three workers keep two cores busy, since tests also wait for lifetimes and timeouts.
test: .venv/.installed-dev
	$(if $(filter-out $(AREAS),$(AREA)),$(error There is no test area "$(AREA)". Choose from: $(AREAS)))
	$(BIN)/pytest -n 3 $(BY_FILE) $(addprefix tests/,$(AREA)) $(ARGS)

bench: .venv/.installed-dev
	@$(BIN)/python -m benchmarks $(ARGS)

chaos: .venv/.installed
	@$(BIN)/python -m chaos $(ARGS)

test-chaos: .venv/.installed-dev
	$(BIN)/pytest -m chaos tests/system/chaos $(ARGS)

test-cluster: .venv/.installed-dev
	$(BIN)/pytest -n 2 $(BY_FILE) --cluster -m server -k "not postgresql" tests/system/cluster $(BEHAVIOUR) $(ACROSS_SHARDS) $(ARGS)
	$(BIN)/pytest -m cluster tests/system/formats tests/system/failover

# `make test` runs on Redis 8, and outside tests/ledger on SQLite. This runs the services' tests on the oldest Redis that
# works, and then on Valkey and PostgreSQL together, which saves a third run.
test-servers: .venv/.installed-dev
	$(call test-on,redis-server 7.0,-k "not postgresql" $(STORAGE))
	$(call test-on,valkey-server 9.1,--ledger postgresql -k "not sqlite" $(STORAGE) tests/tools/support)

test-on = @set -e; program=$$($(CONDA_TOOL) --path $(1)); "$$program" --version; \
	HAVERSACK_REDIS_URL= HAVERSACK_REDIS_PROGRAM="$$program" $(BIN)/pytest -q -n 2 $(BY_FILE) -m server $(2) $(ARGS)

test-browser: .venv/.installed-dev
	$(BIN)/pytest -m browser tests/tools/browser $(ARGS)

test-cpp test-csharp test-go test-godot: test-%: .venv/.installed-dev
	$(BIN)/pytest -m $* tests/system/languages $(ARGS)

# Those four side by side.
test-languages: .venv/.installed-dev
	$(BIN)/pytest -n 3 $(BY_FILE) -m "cpp or csharp or go or godot" tests/system/languages $(ARGS)

test-games: .venv/.installed-dev
	$(BIN)/pytest -n 3 tests/games $(ARGS)

test-docker: .venv/.installed-dev
	$(BIN)/pytest -m docker tests/system/docker $(ARGS)

test-install: .venv/.installed-dev
	$(BIN)/pytest -m install tests/system/install $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	$(BIN)/buf breaking --against contract/protos.binpb
	$(BIN)/python scripts/sdk_names.py
	$(BIN)/buf format --diff --exit-code
	$(CONDA_TOOL) selene $(LUA)
	$(CONDA_TOOL) stylua --check $(LUA)
	$(CONDA_TOOL) biome check --error-on-warnings
	$(CONDA_TOOL) clang-format --dry-run --Werror $(CPP)
	$(BIN)/gdlint $(GDSCRIPT)
	$(BIN)/python scripts/generate.py --check

format: .venv/.installed-dev
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	$(BIN)/buf format --write
	$(CONDA_TOOL) stylua $(LUA)
	$(CONDA_TOOL) biome check --write
	$(CONDA_TOOL) clang-format -i $(CPP)

# The C# library's messages are too large to keep in git.
csharp: .venv/.installed
	rm -rf $(CSHARP_MESSAGES) && mkdir $(CSHARP_MESSAGES)
	$(CONDA_TOOL) protoc -I protos --csharp_out=$(CSHARP_MESSAGES) --csharp_opt=file_extension=.g.cs protos/haversack/v1/*.proto

generate: .venv/.installed-dev
	$(BIN)/python scripts/generate.py

# Adds what is new to the contract that `make lint` guards. It refuses a change that would break a caller.
freeze: .venv/.installed-dev
	$(BIN)/buf breaking --against contract/protos.binpb
	$(BIN)/python scripts/sdk_names.py --write
	$(BIN)/buf build --exclude-source-info --output contract/protos.binpb

vectors: .venv/.installed
	$(BIN)/python scripts/vectors.py

clean:
	rm -rf .venv .*_cache .hypothesis

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Haversack needs Python 3.11+: make PYTHON=python3.11")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || { echo "Haversack needs Python's venv module; on Debian or Ubuntu: apt install python3-venv"; exit 1; }
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(PIP) --editable .
	$(BIN)/python -m compileall -q client service_kit inventory_service loot_service tools
	touch $@

.venv/.installed-dev: .venv/.installed
	$(PIP) --editable '.[dev]'
	touch $@
