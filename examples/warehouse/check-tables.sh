#!/bin/sh
# Asks the Kafka and the PostgreSQL of the stack in $STACK whether the jobs' tables exist and fit. It only reads.
set -eu
variables=$(pulumi config get flinksql:variables --stack "$STACK")
FLINKSQL_SECRET_postgresPassword=$(pulumi config get postgresPassword --stack "$STACK")
export FLINKSQL_SECRET_postgresPassword
value() { node -p 'JSON.parse(process.argv[1])[process.argv[2]]' "$variables" "$1"; }
flinksql check sql --catalog catalog.json --dependency udf/target/udfs.jar "$@" \
  --var "stage=$(value stage)" --var "kafka=$(value kafka)" --var "postgres=$(value postgres)"
