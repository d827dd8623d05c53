"""Telling a real crawl from Scrapy's commands for trying things out."""

import sys
import threading
import traceback

#: ``scrapy view`` runs the code of ``fetch``.
_TRIALS = {f"scrapy.commands.{name}" for name in ("bench", "check", "fetch", "parse", "shell")}


def is_trial_run() -> bool:
    """Whether this process is ``scrapy fetch`` or the like, or a command that is built on one.

    No setting names the command, and Scrapy takes it out of ``sys.argv``. But its ``run`` method
    is on the main thread's stack for as long as it lasts.
    """
    frame = sys._current_frames().get(threading.main_thread().ident or 0)
    return any(one.f_globals.get("__name__") in _TRIALS for one, _ in traceback.walk_stack(frame))
