#!/bin/sh
# Fossil's web interface, over a repository with six check-ins and two wiki pages.
. "$(dirname "$0")/common.sh"
need fossil

export FOSSIL_HOME="$WORK" USER=tester
fossil init --project-name Tides --date-override 2021-02-28T09:00:00 tides.fossil
mkdir checkout
cd checkout
fossil open ../tides.fossil
commit() {
    fossil addremove
    fossil commit --no-warnings --date-override "2021-03-$1T09:00:00" -m "Add day $1"
}
make_history 6
echo 'Tide tables for the harbour. See [Method].' | fossil wiki create Tides
echo 'We follow the moon. Back to [Tides].' | fossil wiki create Method
# By default Fossil shows most links only to visitors that run JavaScript.
fossil user capabilities nobody hjor
fossil settings auto-hyperlink 0
serve fossil server --nojail "$WORK/tides.fossil" --port "127.0.0.1:$PORT"
