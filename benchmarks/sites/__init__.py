"""Crawls of real web applications on 127.0.0.1: ``python -m benchmarks.sites``."""
