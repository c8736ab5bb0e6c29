#!/usr/bin/env bash
# Does what the public image does with POSTGRES_USER, POSTGRES_PASSWORD and POSTGRES_HOST_AUTH_METHOD.
set -euo pipefail

[[ $1 == postgres ]] || exec "$@"
[[ $EUID != 0 ]] || exec setpriv --reuid=postgres --regid=postgres --clear-groups "$0" "$@"

if [[ ! -s $PGDATA/PG_VERSION ]]; then
    user=${POSTGRES_USER:-postgres} method=${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256}
    [[ $method == trust ]] || : "${POSTGRES_PASSWORD:?a new database needs one}"
    initdb --username="$user" --pwfile=<(echo "${POSTGRES_PASSWORD:-}")
    echo "listen_addresses = '*'" >>"$PGDATA/postgresql.conf"
    echo "host all all all $method" >>"$PGDATA/pg_hba.conf"
    # Whoever waits for the server must not take this first one for it.
    pg_ctl start --options="-c listen_addresses=''"
    [[ $user == postgres ]] || createdb --username="$user" "$user"
    pg_ctl stop
fi
exec "$@"
