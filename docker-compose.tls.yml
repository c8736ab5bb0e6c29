# Turns TLS on for both services and between them, with the files that `make certificates` puts in ./tls.
# To use it, add to .env:  COMPOSE_FILE=docker-compose.yml:docker-compose.tls.yml

x-client: &client
  HAVERSACK_CA_FILE: /run/secrets/ca.pem
  HAVERSACK_CLIENT_CERT_FILE: /run/secrets/own.pem
  HAVERSACK_CLIENT_KEY_FILE: /run/secrets/own.key

# A service is a client too: of its own health, and loot of inventory.
x-service: &service
  <<: *client
  HAVERSACK_TLS_CERT_FILE: /run/secrets/own.pem
  HAVERSACK_TLS_KEY_FILE: /run/secrets/own.key
  HAVERSACK_TLS_CLIENT_CA_FILE: # Passes through from .env. /run/secrets/ca.pem makes TLS mutual.

services:
  inventory:
    environment: *service
    secrets:
      - ca.pem
      - {source: inventory.pem, target: own.pem}
      - {source: inventory.key, target: own.key}

  loot:
    environment: *service
    secrets:
      - ca.pem
      - {source: loot.pem, target: own.pem}
      - {source: loot.key, target: own.key}

  publish: &tool
    environment: *client
    secrets:
      - ca.pem
      - {source: client.pem, target: own.pem}
      - {source: client.key, target: own.key}

  console: *tool

secrets:
  ca.pem: {file: ./tls/ca.pem}
  inventory.pem: {file: ./tls/inventory.pem}
  inventory.key: {file: ./tls/inventory.key}
  loot.pem: {file: ./tls/loot.pem}
  loot.key: {file: ./tls/loot.key}
  client.pem: {file: ./tls/client.pem}
  client.key: {file: ./tls/client.key}
