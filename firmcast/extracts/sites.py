"""Websites, in the one form in which they are compared."""

import re
import unicodedata
from contextlib import suppress

_HOST = re.compile(r"(?:(?:[a-z][a-z0-9+.-]*:)?//)?(?:www\.)?([^/\\?#:]*)")


def site_of(address: str) -> str | None:
    """The host in lower case, without `www.` and with punycode decoded."""
    host = _HOST.match(address.strip().lower())
    labels = host[1].strip(". ").split(".") if host else []
    return unicodedata.normalize("NFC", ".".join(map(_decoded, labels))) or None


def sites_of(cell: str) -> str | None:
    """The distinct sites in a cell, sorted and joined by commas."""
    return ",".join(sorted({site for part in re.split(r"[,;\n]", cell) if (site := site_of(part))})) or None


def _decoded(label: str) -> str:
    if label.startswith("xn--"):
        with suppress(UnicodeError):
            # The round trip turns away a label that decodes to a lone surrogate.
            return label[4:].encode("ascii").decode("punycode").encode().decode()
    return label
