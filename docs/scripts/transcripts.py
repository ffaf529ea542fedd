"""The commands in the README and the docs. Run this file to bring their output and the plots up to date.

In a page, a `console` block holds commands after `$ ` and their output. A block with `title="name"` is a file
that the commands below it may read. Each page runs in an empty folder of its own.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r'^```(console|\w+ title="(?P<file>[^"]+)")\n(?P<body>.*?)^```$', re.MULTILINE | re.DOTALL)


def rerun(text: str, folder: Path) -> str:
    """The page, with the output that its commands give now."""
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "COLUMNS": "80", "PYTHONUTF8": "1"}

    def output(command: str) -> str:
        options = {"cwd": folder, "env": environment, "stdin": subprocess.DEVNULL, "encoding": "utf-8"}
        result = subprocess.run(["bash", "-c", command], capture_output=True, **options)
        return result.stdout + result.stderr

    def block(match: re.Match) -> str:
        if match["file"]:
            (folder / match["file"]).write_text(match["body"], "utf-8")
            return match[0]
        commands = re.findall(r"^\$ ((?:.*\\\n)*.*)", match["body"], re.MULTILINE)
        return "```console\n" + "".join(f"$ {command}\n{output(command)}" for command in commands) + "```"

    return BLOCK.sub(block, text)


if __name__ == "__main__":
    for page in PAGES:
        with tempfile.TemporaryDirectory() as scratch:
            page.write_text(rerun(page.read_text("utf-8"), Path(scratch)), "utf-8")
            for image in Path(scratch).glob("*.png"):
                shutil.copy(image, ROOT / "docs" / "images")
