"""The guide to the simulator is replayed: its commands are run, and its changes made."""

import re
import shlex
from pathlib import Path

from cli.case import Case

ROOT = Path(__file__).parents[2]


class Guide(Case):
    def test_the_output_is_real(self):
        source = (ROOT / "examples/buggy_sum.c").read_text()
        blocks = re.findall(r"^```(\w*)\n(.*?)^```$", (ROOT / "docs/finding-bugs.md").read_text(), re.M | re.S)
        statuses = []
        for language, text in blocks:
            if language == "c":
                self.assertIn(text, source)
            elif language == "diff":
                old, new = ("".join(re.findall(f"^[ {sign}](.*\n)", text, re.M)) for sign in "-+")
                self.assertEqual(source.count(old), 1)
                source = source.replace(old, new)
            else:
                self.write("buggy_sum.c", source)
                command, expected = text.replace("\\\n", "").split("\n", 1)
                result = self.start(*shlex.split(command.removeprefix("$ heddle ")))
                self.assertEqual((result.stdout + result.stderr).decode(), expected)
                statuses.append(result.returncode)
        self.assertEqual(statuses, [1, 1, 1, 0])
