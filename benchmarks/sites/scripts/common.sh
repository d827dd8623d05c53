# Shared by the scripts here. Each takes a port and serves on 127.0.0.1 until it is terminated.
set -eu
PORT=${1:?give a port}
WORK=$(mktemp -d)
chmod 755 "$WORK"
cd "$WORK"
SERVER=
trap 'if [ -n "$SERVER" ]; then kill "$SERVER"; wait "$SERVER" || true; fi; rm -rf "$WORK"' EXIT
trap 'exit 0' INT TERM

# Installs the Debian packages that are missing, which needs root.
need() {
    dpkg -s "$@" >/dev/null 2>&1 && return
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}

# Changes one of three files for each of the first $1 days of March 2021, and calls `commit DAY`.
make_history() {
    mkdir -p lib
    for day in $(seq -w 01 "$1"); do
        case $day in *[147]) file=NOTES ;; *[258]) file=lib/tides.py ;; *) file=lib/moon.py ;; esac
        echo "# Checked against the tide table of 2021-03-$day." >> $file
        commit "$day"
    done
}

serve() {
    "$@" &
    SERVER=$!
    wait "$SERVER"
}
