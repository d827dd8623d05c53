"""Crawls with JOBDIR: the job folder, and the journal that keeps it whole after a kill."""
