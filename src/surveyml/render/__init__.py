"""A document of blocks in each format: HTML, the terminal, Word, LaTeX and Excel."""

import re
from collections.abc import Iterable


def file_stems(names: Iterable[str], longest: int = 60) -> list[str]:
    """For each name, one that any file system, LaTeX and Excel accept, and that differs from the others."""
    stems: dict[str, str] = {}
    for name in names:
        stem = plain = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_")[:longest] or "item"
        number = 1
        while stem.lower() in stems:
            number += 1
            stem = f"{plain[: longest - len(str(number)) - 1]}_{number}"
        stems[stem.lower()] = stem
    return list(stems.values())
