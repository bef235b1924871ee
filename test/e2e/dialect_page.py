#!/usr/bin/env python3
"""Writes docs/dialect.md from the TableGen files."""

import json
import re
import subprocess
import textwrap
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/dialect.md"
HEADING = """# The `df` dialect

What [the passes](passes.md) read and write. `test/e2e/dialect_page.py` makes this page from
`dialects/*.td`. A `?` marks an attribute that may be absent."""


def records():
    includes = subprocess.check_output(["llvm-config-22", "--includedir"], text=True).strip()
    command = ["llvm-tblgen-22", "--dump-json", "-I", includes, "Df.td"]
    return json.loads(subprocess.check_output(command, cwd=ROOT / "dialects"))


def describe(op, known):
    parts = {"Operands": [], "Attributes": [], "Results": []}
    for kind, name in op["arguments"]["args"]:
        record = known[kind["def"]]
        if "Attr" in record["!superclasses"]:
            parts["Attributes"].append(name + "?" * record["isOptional"])
        else:
            parts["Operands"].append(name)
    parts["Results"] = [name for _, name in op["results"]["args"] if name]
    lines = [f"### `df.{op['opName']}`", ""]
    lines += [f"{op['summary']}.", ""] if op["summary"] else []
    text = "\n".join(line.strip() for line in op["description"].strip().splitlines())
    lines += [text, ""] if text else []
    for title, names in parts.items():
        if names:
            listed = f"- {title}: " + ", ".join(f"`{name}`" for name in names)
            lines.append(textwrap.fill(listed, 100, subsequent_indent="  "))
    if op["assemblyFormat"]:
        lines.append(f"- Syntax: `` {' '.join(op['assemblyFormat'].split())} ``")
    return "\n".join(lines).strip()


def included_by(file):
    for name in re.findall(r'include "(Df\w+\.td)"', (ROOT / "dialects" / file).read_text()):
        if name != "DfBase.td":
            yield name
            yield from included_by(name)


def page():
    known = records()
    ops = {name: known[name] for name in known["!instanceof"]["Op"]}
    sections = [HEADING]
    for file in included_by("Df.td"):
        source = (ROOT / "dialects" / file).read_text()
        comment = re.match(r"(//.*\n)*", source)[0].replace("// ", "").strip()
        sections += [f"## {file}", comment]
        names = re.findall(r"^def (\w+)", source, re.MULTILINE)
        sections += [describe(ops.pop(name), known) for name in names if name in ops]
    assert not ops, f"{list(ops)} are in no file that Df.td includes"
    return "\n\n".join(sections) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
