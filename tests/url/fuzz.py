"""Fuzzes the URL core: ``python -m tests.url.fuzz -max_total_time=600``. Needs atheris."""

import sys


def main():
    import atheris

    with atheris.instrument_imports(include=["scrapy_urlcanon", "w3lib"]):
        from scrapy_urlcanon import Normalizer

        from .test_properties import PIECES, STARTS, check_against_w3lib, check_text, random_options

    choices = [{}, {}, *map(random_options, range(30))]
    normalizers = [
        (Normalizer(**options), Normalizer(**options, shortcut=False)) for options in choices
    ]

    def one_input(data):
        data = data.ljust(2)
        # Bytes that aren't UTF-8 pick whole pieces, which a fuzzer seldom spells out.
        chars = data[2:].decode("utf-8", "surrogateescape")
        pieces = [PIECES[ord(c) % len(PIECES)] if "\udc80" <= c <= "\udcff" else c for c in chars]
        text = STARTS[data[1] % len(STARTS)] + "".join(pieces)
        try:
            check_text(text, *normalizers[data[0] % len(normalizers)])
            check_against_w3lib(text)
        except Exception:
            print("Input:", ascii(text), choices[data[0] % len(choices)])
            raise

    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
