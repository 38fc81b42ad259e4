#!/bin/bash
# Takes one verified snapshot and prunes old ones. docs/backup.md describes it.
set -euo pipefail
umask 077

usage() {
  cat <<'END'
usage: backup.sh DIR [--node HOST:PORT] [--keep N] [--source HOST:PORT [--link NAME] [--wait SECONDS]]
                 [--user NAME --password-file FILE --tls-ca FILE]
                 [--source-user NAME --source-password-file FILE --source-tls-ca FILE]

  DIR       where snapshots are kept; the new one's path is printed last
  --node    HTTP address in the cluster to snapshot, usually the backup cluster (default 127.0.0.1:8098)
  --keep    how many snapshots to keep (default 7); the last from before a mass loss of keys stays as well
  --source  HTTP address in the cluster that replicates to it: wait until the backup has caught up with that
  --link    the source's name for the backup (default backup)
  --wait    how long to wait for that (default 3600); then snapshot anyway, prune nothing and exit with 1
  --user    who logs in to a secured cluster, as for `kindred`; they need read and list on all of it
  --source-user  who logs in to the source, if not the same; they need administer

$KINDRED_USER, $KINDRED_SOURCE_USER and so on stand in for the options of those names.
$KINDRED names the program, if it is neither in this checkout's build/ nor on the PATH.
END
}

wrong_usage() {
  echo "backup.sh: $1" >&2
  usage >&2
  exit 2
}

declare -A option=([--node]=127.0.0.1:8098 [--keep]=7 [--source]="" [--link]=backup [--wait]=3600)
folder=""
while (($#)); do
  case $1 in
    --node | --keep | --source | --link | --wait)
      (($# > 1)) || wrong_usage "$1 needs a value"
      option[$1]=$2
      shift
      ;;
    --user | --password-file | --tls-ca | --source-user | --source-password-file | --source-tls-ca)
      (($# > 1)) || wrong_usage "$1 needs a value"
      variable=KINDRED${1#-}
      variable=${variable^^}
      export "${variable//-/_}=$2"
      shift
      ;;
    -h | --help) usage && exit ;;
    -*) wrong_usage "unknown option $1" ;;
    *)
      [[ -z $folder ]] || wrong_usage "give one DIR"
      folder=$1
      ;;
  esac
  shift
done
[[ -n $folder ]] || wrong_usage "DIR is missing"
[[ $folder != *://* ]] || wrong_usage "$folder is a URL, and DIR must be a folder; save into one, and copy from there"
for name in --keep --wait; do
  [[ ${option[$name]} =~ ^[1-9][0-9]*$ ]] || wrong_usage "$name must be a whole number above zero"
done

# Cron's PATH has no /usr/local/bin.
kindred=${KINDRED:-$(PATH=$(dirname "$(realpath "$0")")/../build:$PATH:/usr/local/bin command -v kindred || echo kindred)}

mkdir -p "$folder"
exec 9>>"$folder/.backup.lock"
if ! flock --nonblock 9; then
  echo "backup.sh: another backup into $folder is still running" >&2
  exit 1
fi

catch_up() (
  if [[ -v KINDRED_SOURCE_USER ]]; then
    export KINDRED_USER=$KINDRED_SOURCE_USER KINDRED_PASSWORD=${KINDRED_SOURCE_PASSWORD:-}
    export KINDRED_PASSWORD_FILE=${KINDRED_SOURCE_PASSWORD_FILE:-}
    [[ -n $KINDRED_USER ]] || unset KINDRED_TLS_CA
  fi
  [[ ! -v KINDRED_SOURCE_TLS_CA ]] || export KINDRED_TLS_CA=$KINDRED_SOURCE_TLS_CA
  timeout "${option[--wait]}" "$kindred" replication sync "${option[--link]}" --wait --node "${option[--source]}" &&
    "$kindred" replication status --node "${option[--source]}"
)

if [[ -n ${option[--source]} ]] && ! catch_up >&2; then
  # What the backup holds is still worth saving, above all if the source is lost, but it displaces nothing.
  echo "backup.sh: the backup has not caught up, so this snapshot may be out of date and none is pruned" >&2
  "$kindred" snapshot create "$folder" --behind --node "${option[--node]}"
  exit 1
fi

# This reads the new snapshot back and verifies it before it prunes.
"$kindred" snapshot create "$folder" --keep "${option[--keep]}" --node "${option[--node]}"
