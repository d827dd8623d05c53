"""The names of the input and output formats, and the extensions that pick them."""

from pathlib import PurePath

from ..url.options import unknown

INPUTS = {
    "txt": "list", "list": "list", "csv": "csv", "tsv": "csv", "tab": "csv",
    "jsonl": "json", "jl": "json", "ndjson": "json", "jsonlines": "json",
    "json": "json", "xml": "sitemap", "sitemap": "sitemap",
}  # fmt: skip
OUTPUTS = {
    "txt": "text", "text": "text", "log": "text", "csv": "csv", "jsonl": "jsonl",
    "jl": "jsonl", "ndjson": "jsonl", "html": "html", "htm": "html",
}  # fmt: skip


def input_format(name: str) -> str:
    """A file with any other extension is a plain list."""
    return INPUTS.get(PurePath(name.lower().removesuffix(".gz")).suffix[1:], "list")


def output_format(path: PurePath, label: str) -> str:
    extension = path.suffix[1:].lower() or "txt"
    if extension not in OUTPUTS:
        raise unknown(f"{label} has no format for the extension", extension, OUTPUTS)
    return OUTPUTS[extension]
