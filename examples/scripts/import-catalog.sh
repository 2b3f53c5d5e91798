#!/bin/sh
# Imports a catalog, waits for it, and prints the results as CSV. Needs curl 7.76 or later, and jq.
#
#   export REELQUEUE_SERVER=http://127.0.0.1:3000 REELQUEUE_TOKEN=…
#   sh import-catalog.sh catalog.csv plan.yaml logo.png images/*
set -eu

api() {
  path=$1
  shift
  # From standard input, so that the token is not in the list of processes.
  answer=$(printf 'Authorization: Bearer %s' "$REELQUEUE_TOKEN" |
    curl --silent --show-error --fail-with-body --header @- "$@" "$REELQUEUE_SERVER/api$path") || {
    printf '%s\n' "$answer" | jq -r .detail >&2
    return 1
  }
  printf '%s\n' "$answer"
}

catalog=$1
plan=$2
shift 2
for file; do
  set -- "$@" --form "assets=@\"$file\";filename=\"$file\""
  shift
done

import=$(api /imports --form "catalog=@\"$catalog\"" --form "plan=@\"$plan\"" "$@")
id=$(printf '%s' "$import" | jq -r .id)
until printf '%s' "$import" | jq -e .settled >/dev/null; do
  sleep 1
  import=$(api "/imports/$id")
done
api "/imports/$id/export" --header 'Accept: text/csv'
printf '%s' "$import" | jq -e '.needs_person | not' >/dev/null
