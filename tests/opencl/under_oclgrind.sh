#!/usr/bin/env bash
# Runs $HEDDLE_CLI with Oclgrind as its only OpenCL, and fails if that reports anything.
set -u
log=$(mktemp)
trap 'rm -f "$log"' EXIT
# An optimizer could hide a mistake, and makes instructions that Oclgrind does not know.
OCL_ICD_VENDORS=/nonexistent oclgrind --data-races --check-api --build-options -cl-opt-disable \
    --local-mem-size 65536 --max-errors 3 --log "$log" "$HEDDLE_CLI" "$@"
status=$?
[[ -s $log ]] || exit "$status"
cat "$log" >&2
exit 99
