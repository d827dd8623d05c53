A, B = "https://example.com/a", "https://example.com/b?x=1&y=2"
BASE = ("--base", "https://example.com")
