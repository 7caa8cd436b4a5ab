#!/bin/bash
# shellcheck source=servers/common.sh
. "${0%/*}/common.sh"
WITH=(PGPASSWORD=example)

start --volume=data:/var/lib/postgresql/data --env=POSTGRES_PASSWORD=example "$IMAGE"
client psql -h "$ADDRESS" -qc 'CREATE TABLE numbers AS SELECT generate_series(1, 1000) n'
stops_cleanly
start --volume=data:/var/lib/postgresql/data "$IMAGE" -c jit_above_cost=0
is t client psql -h "$ADDRESS" -Atc 'SELECT pg_jit_available()'
says JIT: client psql -h "$ADDRESS" -c 'EXPLAIN ANALYZE SELECT sum(n) FROM numbers'
