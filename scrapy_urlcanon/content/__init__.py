"""What a page holds, and whether two pages hold the same."""
