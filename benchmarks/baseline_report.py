"""The five-line report as one would write it with one w3lib call a line and Counter."""

import sys
from collections import Counter

from w3lib.url import canonicalize_url


def main(path):
    rows = []
    with open(path, encoding="utf-8") as file:
        for source in map(str.strip, file):
            try:
                cleaned = canonicalize_url(source, keep_fragments=True)
            except ValueError:
                cleaned = ""
            rows.append((source, source == cleaned, cleaned.partition("#")[0].partition("?")[0]))
    sources, canonicals = Counter(row[0] for row in rows), Counter(row[2] for row in rows)
    sys.stdout.writelines(
        f"Source: {source}\nValid: {valid}\nCanonical: {canonical}\nSource unique: {sources[source] == 1}\n"
        f"Canonicalized URL unique: {canonicals[canonical] == 1}\n"
        for source, valid, canonical in rows
    )


if __name__ == "__main__":
    main(sys.argv[1])
