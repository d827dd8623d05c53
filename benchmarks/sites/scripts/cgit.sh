#!/bin/sh
# cgit on Apache, over a repository with six commits, a tag and two branches.
. "$(dirname "$0")/common.sh"
need apache2-bin cgit git

export HOME="$WORK"
git config --global user.name Tester
git config --global user.email tester@example.org
git init -q -b main tides
cd tides
commit() {
    git add .
    GIT_COMMITTER_DATE="2021-03-$1T09:00Z" git commit -q --date "2021-03-$1T09:00Z" -m "Add day $1"
}
make_history 6
git tag v1 main~3
git branch stable main~1
# A server started by root runs as www-data, and Git reads only its own user's repositories.
[ "$(id -u)" != 0 ] || chown -R www-data .

cat > "$WORK/cgitrc" <<CONF
virtual-root=/
repo.url=tides
repo.path=$WORK/tides/.git
repo.defbranch=main
CONF
for module in mpm_prefork authz_core alias env cgi; do
    echo "LoadModule ${module}_module /usr/lib/apache2/modules/mod_$module.so"
done > "$WORK/httpd.conf"
cat >> "$WORK/httpd.conf" <<CONF
ServerName 127.0.0.1
Listen 127.0.0.1:$PORT
User www-data
Group www-data
DefaultRuntimeDir $WORK
PidFile $WORK/httpd.pid
ErrorLog $WORK/httpd.log
SetEnv CGIT_CONFIG $WORK/cgitrc
ScriptAlias / /usr/lib/cgit/cgit.cgi/
CONF
# NO_DETACH gives Apache a process group of its own, which it signals when it stops.
serve /usr/sbin/apache2 -f "$WORK/httpd.conf" -DNO_DETACH
