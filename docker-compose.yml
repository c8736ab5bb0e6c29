# Redis, both services, and one job that publishes a pack. docs/running.md lists the variables.
x-haversack: &haversack
  environment:
    HAVERSACK_NAMESPACE: ${HAVERSACK_NAMESPACE:-haversack}
    HAVERSACK_REDIS_URL: redis://redis:6379
    HAVERSACK_INVENTORY_ADDRESS: inventory:50051
    HAVERSACK_LOOT_ADDRESS: loot:50052
    # No tokens: only this project's containers, and the host itself, can reach the services.
    HAVERSACK_ALLOW_UNAUTHENTICATED_NETWORK_ACCESS: "true"
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  build:
    context: .
    args:
      PYTHON_IMAGE: ${HAVERSACK_PYTHON_IMAGE:-python:3.11-slim}

services:
  redis:
    image: ${HAVERSACK_REDIS_IMAGE:-redis:8}
    # An answered write is on disk, and nothing is ever evicted. Its port is not published.
    command: >
      redis-server --dir /data --protected-mode no
      --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - redis-data:/data
    restart: unless-stopped

  inventory:
    <<: *haversack
    command: [haversack-inventory]
    ports:
      - 127.0.0.1:${HAVERSACK_INVENTORY_PORT:-50051}:50051
    depends_on: [redis]
    restart: unless-stopped

  loot:
    <<: *haversack
    command: [haversack-loot]
    ports:
      - 127.0.0.1:${HAVERSACK_LOOT_PORT:-50052}:50052
    depends_on: [redis, inventory]
    restart: unless-stopped

  publish:
    <<: *haversack
    command: [haversack, publish, /pack, --timeout, "60"]
    volumes:
      - ${HAVERSACK_PACK:-./tools/haversack_tools/sample}:/pack:ro
    depends_on: [inventory, loot]

volumes:
  redis-data:
