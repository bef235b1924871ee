"""Results that outlive an interrupted benchmark."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from harness import TILELOOM, tileloom

BUILD = TILELOOM.parents[1]


@cache
def results_folder() -> Path:
    """One for each build of the library, which holds the descriptions too."""
    build = hashlib.sha256((BUILD / "bin/tileloom").read_bytes()).hexdigest()
    folder = BUILD / "bench-results" / build[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def remembered(*arguments: object) -> Any:
    """Like `tileloom`, but runs a command once for each build and contents of its files."""
    words = [word.read_text() if isinstance(word, Path) else str(word) for word in arguments]
    saved = results_folder() / hashlib.sha256(json.dumps(words).encode()).hexdigest()
    if not saved.exists():
        partial = saved.with_suffix(".partial")
        partial.write_text(json.dumps(tileloom(*arguments)))
        partial.replace(saved)
    return json.loads(saved.read_text())
