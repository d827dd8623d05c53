#!/bin/sh
# Redmine, with one project of 60 issues and five wiki pages.
. "$(dirname "$0")/common.sh"
need redmine redmine-sqlite ruby-webrick

cp /var/lib/dbconfig-common/sqlite3/redmine/instances/default/redmine_default redmine.db
export DATABASE_URL="sqlite3:$WORK/redmine.db" RAILS_ENV=production
cd /usr/share/redmine
ruby bin/rails runner - <<'RUBY'
author = User.current = User.find_by(admin: true)
project = Project.create!(name: "Tides", identifier: "tides", is_public: true,
                          trackers: Tracker.all, enabled_module_names: %w[issue_tracking wiki])
60.times do |n|
  Issue.create!(project: project, author: author, subject: "Gauge #{n} reads low",
                tracker: Tracker.all[n % 3], priority: IssuePriority.all[n % 5],
                description: "It is #{n + 3} cm off since the storm.")
end
%w[Wiki Gauges Tables Moon Storms].each do |title|
  page = WikiPage.new(wiki: project.reload.wiki, title: title)
  page.save_with_content(WikiContent.new(author: author, text: "All about [[#{title}]] and [[Moon]]."))
end
RUBY
# Debian's Redmine lists no web server in its Gemfile, so the path to one is given here.
serve ruby -I "$(dirname "$(gem which webrick)")" bin/rails server -u webrick -b 127.0.0.1 -p "$PORT" -P "$WORK/pid"
