"""The code blocks of the manual, and running them as a reader would.

A block that needs more than a build says so on the line before it: <!-- needs: triton -->.
"""

import itertools
import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

from product import CORPUS, ROOT, TOOLS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The files that pages speak of as the reader's own.
STAND_INS = {
    "kernel.ttir": CORPUS / "matmul_2d.ttir",
    "matmul.ttir": CORPUS / "matmul_2d.ttir",
    "launch.json": CORPUS / "matmul_2d.small.json",
    "model.mlir": ROOT / "docs/examples/graphs/mlp_linalg.mlir",
}
# Nothing is installed: tools/dev only says whether it has the command, and pip whether it is done.
PRELUDE = """
tools/dev() { command tools/dev help | grep "^  $1 "; }
pip() { python3 -m pip "$@" --dry-run --no-index; }
"""


@dataclass
class Block:
    needs: str
    language: str
    text: str


def blocks(page):
    pattern = r"^(?: *<!-- needs: (.*?) -->\n)? *```(\S*)\n((?s:.*?))^ *```$"
    found = re.findall(pattern, page.read_text(), re.MULTILINE)
    return [Block(needs, language, textwrap.dedent(text)) for needs, language, text in found]


def runnable(page, available):
    return [
        block
        for block in blocks(page)
        if block.language in ("sh", "python") and block.needs in ("", *available)
    ]


def pages_needing(*needs):
    return [page for page in PAGES if any(block.needs in needs for block in blocks(page))]


def shell(script, folder, status=0, **settings):
    """Returns both streams."""
    environment = os.environ | {name: str(value) for name, value in settings.items()}
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status, f"{script}\n{done.stdout}\n{done.stderr}"
    return done.stdout + done.stderr


def install(folder):
    """The build, installed and then moved. Returns the prefix."""
    shell(f"cmake --install '{TOOLS.parent.resolve()}' --prefix first && mv first moved", folder)
    return folder / "moved"


def run_page(page, folder, prefix, available=()):
    """Neighbouring blocks of one language are one script."""
    shutil.copytree(ROOT / "docs", folder / "docs")
    for name in ("test", "tools", "hw-descriptions"):
        (folder / name).symlink_to(ROOT / name)
    for name, path in STAND_INS.items():
        shutil.copy(path, folder / name)
    settings = {
        "PREFIX": prefix,
        "PATH": f"{prefix}/bin:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PYTHONPATH": prefix / "lib/python3/dist-packages",
        "PYTHONDONTWRITEBYTECODE": 1,
    }
    for language, group in itertools.groupby(runnable(page, available), lambda b: b.language):
        script = "".join(block.text for block in group)
        if language == "python":
            (folder / "example.py").write_text(script)
            script = f"'{sys.executable}' example.py"
        shell(PRELUDE + script, folder, **settings)
