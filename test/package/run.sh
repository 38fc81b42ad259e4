#!/usr/bin/env bash
# Installs the packages, runs a cluster and a backup from them, builds against the library in each way, and purges.
# It needs root. It works in namespaces of its own, where the checkout is hidden, there is no network but loopback,
# and changes to the system go to memory. Use `make test-package`.
# Usage: test/package/run.sh FOLDER_OF_PACKAGES
set -euo pipefail
shopt -s inherit_errexit

if [[ ${1:?give the folder of packages} != --inside ]]; then
  ((EUID == 0)) || { echo "$0: this needs root, for its namespaces" >&2 && exit 2; }
  work=$(mktemp -d)
  trap 'rmdir "$work"' EXIT
  unshare --mount --net --pid --mount-proc --kill-child "$0" --inside "$(realpath "$1")" "$work"
  exit
fi
packages=$2
work=$3
checkout=$(realpath "$(dirname "$0")/../..")
units=/usr/lib/systemd/system
export PATH=/usr/sbin:/usr/bin
unset KINDRED

step() { echo "== $*"; }

same() {
  [[ $1 == "$2" ]] || { echo "expected '$2', and got '$1'" >&2 && return 1; }
}

isolate() {
  mount -t tmpfs -o mode=0755 work "$work"
  cp "$packages"/*.deb "$work"
  cp -r "$checkout/test/package/consumer" "$work"
  git init --quiet --initial-branch main --bare "$work/kindred.git"
  git -C "$checkout" --git-dir "$work/kindred.git" --work-tree . add .
  git -C "$checkout" --git-dir "$work/kindred.git" --work-tree . -c user.name=test -c user.email= commit --quiet -m test
  cd "$work"
  for folder in usr etc var; do
    mkdir "$folder" "$folder.work"
    mount -t overlay -o "lowerdir=/$folder,upperdir=$work/$folder,workdir=$work/$folder.work" overlay "/$folder"
  done
  mount -t tmpfs hidden "$checkout"
  mount -t tmpfs hidden /run # Or the package's scripts would reach this machine's systemd.
  ip link set lo up
}

as_kindred() { setpriv --reuid kindred --regid kindred --clear-groups env -i -C / PATH="$PATH" "$@"; }

# Runs a unit's command, with its environment and any further arguments.
start_unit() {
  local environment
  environment=$(sed -n 's/^Environment=//p' "$units/$1")
  as_kindred sh -c "${environment:+export $environment;} exec $(sed -n 's/^ExecStart=//p' "$units/$1") \"\$@\"" sh "${@:2}"
}

run_cluster() {
  kindred key create /etc/kindred/link.key
  chown kindred: /etc/kindred/link.key
  sed -i -e 's|^#members = .*|members = "n1=127.0.0.1:8187,n2=127.0.0.2:8187,n3=127.0.0.3:8187"|' \
    -e 's|^#link-key = .*|link-key = "/etc/kindred/link.key"|' /etc/kindred/kindred.toml
  start_unit kindred.service &
  for n in 2 3; do
    start_unit kindred.service --name "n$n" --data-dir "/var/lib/kindred-n$n" --pb "127.0.0.$n:8087" \
      --http "127.0.0.$n:8098" &
  done
  timeout 60 sh -c 'until kindred status --json | jq -en "input | .ready and all(.nodes[]; .up)"; do sleep 0.2; done' \
    &>/dev/null
  echo hello | kindred put greetings first
  same "$(kindred get greetings first --node 127.0.0.3:8098)" hello
}

get_as() { setpriv --reuid "$1" --regid nogroup --clear-groups kindred get greetings first 2>&1; }

let_a_user_in() {
  adduser --system --quiet --no-create-home chat
  [[ $(get_as chat || true) == *"usermod -aG kindred chat"* ]]
  usermod -aG kindred chat
  same "$(get_as chat)" hello
}

back_up_and_restore() {
  start_unit kindred-backup.service
  kindred delete greetings first
  as_kindred /usr/share/kindred/restore.sh /var/lib/kindred-backups --rewind
  same "$(kindred get greetings first)" hello
}

# Each way's program adds a contact, so the roster shows that it has reached the cluster.
build_consumers() {
  cmake -S consumer -B found -G Ninja --log-level WARNING
  ninja -C found
  same "$(found/consumer a@x)" a@x

  # shellcheck disable=SC2046 # The flags are split into words on purpose.
  g++ -std=c++20 consumer/main.cc $(pkg-config --cflags --libs kindred) -o with-pkg-config
  same "$(./with-pkg-config b@x | xargs)" "a@x b@x"
  find /usr/include/kindred -name '*.h' -printf '#include "%P"\n' |
    g++ -std=c++20 -fsyntax-only -I/usr/include/kindred -x c++ -

  step "Fetching the library, without it or the server's dependencies installed"
  dpkg --purge --force-depends libkindred-dev libleveldb-dev libzmq3-dev cppzmq-dev libsodium-dev libre2-dev \
    libsnappy-dev libspdlog-dev libfmt-dev libcli11-dev libtomlplusplus-dev catch2 &>/dev/null
  mount -t tmpfs hidden /usr/include/boost
  cmake -S consumer -B fetched -G Ninja --log-level WARNING -DKINDRED_URL="file://$work/kindred.git"
  ninja -C fetched -j "$(nproc)" --quiet
  same "$(fetched/consumer c@x | xargs)" "a@x b@x c@x"
}

purge() {
  for n in 1 2 3; do kill "$(kindred status --json --node "127.0.0.$n:8098" | jq .pid)"; done
  wait
  dpkg --purge kindred
  same "$(ls /etc/kindred)" link.key
  [[ ! -e /usr/bin/kindred && -n $(ls /var/lib/kindred) && -n $(ls /var/lib/kindred-backups) ]]
}

isolate
step "Installing"
dpkg --install ./*.deb
install -d -o kindred /var/lib/kindred-n{2,3}
same "$(kindred --version)" "kindred $(dpkg-query --show --showformat '${Version}' kindred)"
dpkg --listfiles kindred | grep -x /usr/share/doc/kindred/docs/install.md
same "$(systemd-analyze verify --man=no "$units"/kindred* 2>&1)" ""
step "Running a cluster"
run_cluster
step "Letting another user in"
let_a_user_in
step "Backing up and restoring"
back_up_and_restore
step "Building against the installed library"
build_consumers
step "Purging"
purge
echo "The packages work."
