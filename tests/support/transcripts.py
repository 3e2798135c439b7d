"""Runs the `sh` blocks of a page, to check or rewrite the output shown under them."""

import os
import re

from tests.support.commands import BLINDCAL, run

MARK = "<!-- tested -->\n"
BLOCK = re.compile(
    rf"(?P<shown>(?P<mark>{MARK})?^```sh\n(?P<script>.*?)^```\n)(?:\n```text\n.*?^```\n)?",
    re.M | re.S,
)


def with_real_output(page, folder, *, every_block):
    """The page, with what each block prints in a `text` block under it.

    Without `every_block`, only the blocks that follow `MARK` are run.
    """

    def transcribe(block):
        if not (every_block or block["mark"]):
            return block[0]
        output = _output_of(block["script"], folder)
        return block["shown"] + (f"\n```text\n{output}\n```\n" if output else "")

    return BLOCK.sub(transcribe, page)


def _output_of(script, folder):
    """Both streams, as a terminal shows them. Any command that fails stops the script."""
    variables = {name: value for name, value in os.environ.items() if "BLINDCAL_" not in name}
    variables["PATH"] = f"{BLINDCAL.parent}{os.pathsep}{variables['PATH']}"
    result = run("sh", "-ec", f"exec 2>&1\n{script}", cwd=folder, env=variables)
    assert result.returncode == 0, f"{script}\n{result.output}"
    output = result.output.replace(f"{folder.resolve()}/", "")
    return "\n".join(line.rstrip() for line in output.splitlines()).strip("\n")
