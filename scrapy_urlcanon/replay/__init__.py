"""Learning rules from a stored crawl, with no network."""
