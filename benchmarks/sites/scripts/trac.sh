#!/bin/sh
# Trac with its own guide as the wiki, and twelve tickets.
. "$(dirname "$0")/common.sh"

python3 -m venv venv
venv/bin/pip install --quiet Trac==1.6 'setuptools<80'
venv/bin/trac-admin project initenv Tides sqlite:db/trac.db
venv/bin/python - <<'PY'
from datetime import datetime

from trac.env import Environment
from trac.ticket.model import Ticket
from trac.util.datefmt import utc

env = Environment("project")
for day in range(1, 13):
    ticket = Ticket(env)
    ticket.populate({
        "summary": f"The table for day {day} is wrong",
        "description": f"See #{day % 12 + 1} and TracGuide.",
        "reporter": "tester",
        "status": "new",
        "component": f"component{day % 2 + 1}",
        "milestone": f"milestone{day % 3 + 1}",
    })
    ticket.insert(datetime(2021, 3, day, tzinfo=utc))
PY
serve venv/bin/tracd --single-env --hostname 127.0.0.1 --port "$PORT" project
