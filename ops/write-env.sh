#!/bin/sh
# Writes .env for docker-compose.yml: .env.example, with a random secret for each empty variable.
set -eu
cd "$(dirname "$0")/.."
if [ -e .env ]; then
  echo ".env exists, and was left as it is." >&2
  exit 2
fi

umask 077
while IFS= read -r line; do
  case $line in
    [A-Z]*=) line=$line$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n') ;;
  esac
  printf '%s\n' "$line"
done <.env.example >.env
echo "Wrote .env. Sign in with its REELQUEUE_OPERATOR_TOKEN." >&2
