"""Proposes rules from pairs of pages, and scores how likely a URL is to be new. It decides nothing."""
