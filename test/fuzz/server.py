"""The client of case_server.c.

| Request | Takes | Answers |
|---|---|---|
| begin | `program`, and a folder of `inputs`, to which any that are missing are added | |
| draw | `options`, `seed` | A random legal `plan`; if it `divides`; the given plan's `core_us` |
| run | `options`, a `seed` for the timing, a `device` | The last `stage` that it reached |
| show | `options` | The per-core program as `lowered`, and the `kernels` |
| run edited | As `run`; either of those two, changed; a folder for `outputs` | Also `kernels` |

Every answer has the `status` that `tileloom` would exit with, and its `error`.
"""

import json
import os
import select
import shutil
import subprocess
from pathlib import Path

BUILD = Path(os.environ.get("TILELOOM_BUILD", Path(__file__).parents[2] / "build"))
PATIENCE_SECONDS = 900  # the first run on Metalium builds its host program
# tcc builds a small kernel ten times faster than the others do.
COMPILER = os.environ.get("CC") or shutil.which("tcc") or "cc"
REFUSED, FAILED = 1, 3


class Server:
    def __init__(self):
        self.process = None
        self.subject = None

    def start(self):
        self.process = subprocess.Popen(
            BUILD / "test/case_server",
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()
        self.process = None

    def begin(self, program, inputs):
        self.subject = {"do": "begin", "program": str(program), "inputs": str(inputs)}
        if self.process:
            self.send(self.subject)

    def send(self, request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        is_ready = select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0]
        if is_ready and (line := self.process.stdout.readline()):
            return json.loads(line)
        self.stop()
        return {"status": FAILED, "stage": "crash" if is_ready else "hang", "error": ""}

    def ask(self, do, **details):
        if not self.process:
            self.start()
            self.send(self.subject)
        return self.send({"do": do, "compiler": COMPILER, **details})
