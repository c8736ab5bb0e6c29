# Redis, PostgreSQL, both services, the web console, and a job that publishes the pack. `make up` starts it; see
# docs/deploy.md.

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: json-file
    options: {max-size: 20m, max-file: "5"}

x-haversack: &haversack
  <<: *confined
  # Built once, by the inventory service, and never looked for in a registry.
  image: ${COMPOSE_PROJECT_NAME}-app
  pull_policy: never

x-pack: &pack
  type: bind
  source: ${HAVERSACK_PACK:-./tools/haversack_tools/sample}
  target: /pack
  read_only: true
  bind: {create_host_path: false} # A mistyped path is an error, not an empty pack.

x-service: &service
  <<: *haversack
  restart: unless-stopped
  stop_grace_period: 15s # Calls in flight get 8 seconds.

x-service-environment: &service-environment
  HAVERSACK_REDIS_URL: redis://:${HAVERSACK_REDIS_PASSWORD:?run `make up` or scripts/make-secrets to generate .env}@redis:6379
  HAVERSACK_LEDGER_URL: postgresql://haversack:${HAVERSACK_POSTGRESQL_PASSWORD:?run `make up` or scripts/make-secrets to generate .env}@postgres/haversack
  HAVERSACK_READER_TOKENS: ${HAVERSACK_READER_TOKENS:-}
  HAVERSACK_SUPPORT_TOKENS: ${HAVERSACK_SUPPORT_TOKENS:-}
  HAVERSACK_GAME_TOKENS: loot:${HAVERSACK_LOOT_TOKEN:?run `make up` or scripts/make-secrets to generate .env}${HAVERSACK_GAME_TOKENS:+,${HAVERSACK_GAME_TOKENS}}
  HAVERSACK_ADMIN_TOKENS: publish:${HAVERSACK_PUBLISH_TOKEN:?run `make up` or scripts/make-secrets to generate .env}${HAVERSACK_ADMIN_TOKENS:+,${HAVERSACK_ADMIN_TOKENS}}
  HAVERSACK_METRICS_PORT: "9100"
  HAVERSACK_HTTP_HOSTS: inventory,loot,${HAVERSACK_HTTP_HOSTS:-}
  # These pass through from .env, when they are there.
  HAVERSACK_NAMESPACE:
  HAVERSACK_LOG_LEVEL:
  HAVERSACK_WORKERS:
  HAVERSACK_MAX_LOAD:
  HAVERSACK_MAX_STREAMS:
  HAVERSACK_HTTP_MAX_SOCKETS:
  HAVERSACK_RECEIPT_SECONDS:
  HAVERSACK_LEDGER_PAUSE_SECONDS:

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 10s
  retries: 3
  start_period: 60s

services:
  redis:
    <<: *confined
    image: ${HAVERSACK_REDIS_IMAGE:-redis:8}
    user: "999" # The server's own user, in Redis's image and in Valkey's.
    environment:
      REDISCLI_AUTH: ${HAVERSACK_REDIS_PASSWORD:?run `make up` or scripts/make-secrets to generate .env}
    # An answered write is on disk, so snapshots would only take time. Nothing is ever evicted.
    # The settings go in by standard input, which keeps the password out of the host's process list.
    command:
      - sh
      - -c
      - |
        exec "$$(command -v valkey-server || command -v redis-server)" - <<END
        requirepass "$$REDISCLI_AUTH"
        dir /data
        save ""
        appendonly yes
        appendfsync always
        auto-aof-rewrite-min-size 512mb
        maxmemory ${HAVERSACK_REDIS_MAXMEMORY:-2gb}
        maxmemory-policy noeviction
        END
    healthcheck:
      <<: *healthcheck
      test: [CMD-SHELL, "$$(command -v valkey-cli || command -v redis-cli) ping | grep -q PONG"]
    volumes:
      - redis-data:/data
    restart: unless-stopped
    stop_grace_period: 60s

  postgres:
    <<: *confined
    image: ${HAVERSACK_POSTGRESQL_IMAGE:-postgres:18}
    user: postgres
    environment:
      POSTGRES_USER: haversack
      POSTGRES_PASSWORD: ${HAVERSACK_POSTGRESQL_PASSWORD:?run `make up` or scripts/make-secrets to generate .env}
      # The image's own choice changes with its version, and before 18 it lies outside this volume.
      PGDATA: /var/lib/postgresql/ledger
    # The image sets the password only in a new database. This sets it at each start, so that it can be replaced.
    command:
      - sh
      - -ec
      - |
        if [ -s "$$PGDATA/PG_VERSION" ]; then
          echo "ALTER ROLE haversack PASSWORD '$$POSTGRES_PASSWORD'" |
            postgres --single -c exit_on_error=on -c log_min_error_statement=panic postgres >/dev/null
        fi
        exec docker-entrypoint.sh postgres
    healthcheck:
      <<: *healthcheck
      # By TCP, which the server that sets up a new database does not take.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=haversack]
    volumes:
      - postgres-data:/var/lib/postgresql
    tmpfs: ["/var/run/postgresql:mode=1777"]
    shm_size: 256mb
    restart: unless-stopped
    stop_grace_period: 60s

  inventory:
    <<: *service
    build:
      context: .
      args:
        PYTHON_IMAGE: ${HAVERSACK_PYTHON_IMAGE:-python:3.11-slim}
    command: [haversack-inventory]
    environment:
      <<: *service-environment
      HAVERSACK_INVENTORY_HTTP_PORT: "8751"
      HAVERSACK_HISTORY_SECONDS:
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, haversack_kit.probe, "127.0.0.1:50051"]
    ports:
      - 127.0.0.1:${HAVERSACK_INVENTORY_PORT:-50051}:50051
      - 127.0.0.1:${HAVERSACK_INVENTORY_HTTP_PORT:-8751}:8751
      - 127.0.0.1:${HAVERSACK_INVENTORY_METRICS_PORT:-9151}:9100
    # Any order works at the start. This one lets calls in flight finish at the stop.
    depends_on: [redis, postgres]

  loot:
    <<: *service
    command: [haversack-loot]
    environment:
      <<: *service-environment
      HAVERSACK_INVENTORY_ADDRESS: inventory:50051
      HAVERSACK_TOKEN: ${HAVERSACK_LOOT_TOKEN:-}
      HAVERSACK_LOOT_HTTP_PORT: "8752"
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -m, haversack_kit.probe, "127.0.0.1:50052"]
    ports:
      - 127.0.0.1:${HAVERSACK_LOOT_PORT:-50052}:50052
      - 127.0.0.1:${HAVERSACK_LOOT_HTTP_PORT:-8752}:8752
      - 127.0.0.1:${HAVERSACK_LOOT_METRICS_PORT:-9152}:9100
    depends_on: [redis, postgres, inventory]

  # It holds no token: each visitor signs in with their own.
  console:
    <<: *service
    command: [haversack, console, --host, 0.0.0.0, --icons, /pack]
    volumes: [*pack]
    environment:
      HAVERSACK_INVENTORY_ADDRESS: inventory:50051
      HAVERSACK_LOOT_ADDRESS: loot:50052
      HAVERSACK_CONSOLE_ALLOW_HOST: # Passes through from .env.
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8750); c.request("GET", "/"); assert c.getresponse().status == 200
    ports:
      - 127.0.0.1:${HAVERSACK_CONSOLE_PORT:-8750}:8750
    depends_on: [inventory, loot]

  publish:
    <<: *haversack
    entrypoint: [haversack, publish, /pack, --timeout, "60", --origin, "compose: ${HAVERSACK_PACK:-the sample game}"]
    # Starting the stack replaces only what this job published from the same folder. `make publish` leaves this out.
    command: [--same-origin]
    environment:
      HAVERSACK_INVENTORY_ADDRESS: inventory:50051
      HAVERSACK_LOOT_ADDRESS: loot:50052
      HAVERSACK_TOKEN: ${HAVERSACK_PUBLISH_TOKEN:-}
    volumes: [*pack]
    depends_on: [inventory, loot]

volumes:
  redis-data:
  postgres-data:
