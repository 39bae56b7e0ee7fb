#!/bin/sh
# Usage: with_curl.sh PHOTO EXPRESSION [FORMAT] > REPLY
set -eu

# --form-string sends the text as it is. --form would give a meaning to ; and to a leading @ or <.
curl --silent --show-error --fail-with-body \
  ${REFPREP_API_KEY:+--header "Authorization: Bearer $REFPREP_API_KEY"} \
  --form image=@- --form-string "expression=$2" --form-string "format=${3:-summary}" \
  "${REFPREP_URL:-http://localhost:8080}/v1/preprocess" <"$1"
