"""The manual's pages, and the blocks, commands, links and headings in them."""

import re
import subprocess
from dataclasses import dataclass, field
from functools import cached_property

from support.harness import ROOT

FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^ *```$", re.M | re.S)
SHELLS = ("sh", "bash", "shell")


@dataclass
class Block:
    language: str
    text: str
    line: int


@dataclass
class Shown:
    """A command on a page, with the lines of output under it if it is in a console block."""
    text: str
    place: str
    output: list = None

    @property
    def status(self):
        stated = re.search(r"#.*\bexits (\d+)", self.text)
        return int(stated[1]) if stated else int("".join(self.output or []).startswith("FAIL:"))

    def complaint(self, status, output, errors):
        """How a run differs from the page, if it does. A line of three dots stands for one or more lines."""
        if status != self.status:
            return f"{self.place}: exits {status}, where the page has {self.status} ('# exits N' says so): {self.text}\n{output[:1500]}{errors}"
        pattern = "".join(r"(?:.*\n)+?" if line == "..." else re.escape(line) + "\n" for line in self.output or [])
        if self.output is not None and not re.fullmatch(pattern, output + errors):
            return f"{self.place}: prints something else: {self.text}\n{output}{errors}"
        return None


def is_whole(text):
    if not re.search(r"""[\\|&'"({]|\b(for|while|if|case)\b""", text):
        return True
    parsed = subprocess.run(["bash", "-n"], input=text, capture_output=True, text=True)
    return not (text.endswith("\\") or parsed.returncode or parsed.stderr)


@dataclass
class Page:
    name: str
    text: str = field(repr=False)

    @cached_property
    def blocks(self):
        return [Block(found[2], re.sub(f"(?m)^{found[1]}", "", found[3]), self.line_at(found.start(3))) for found in FENCE.finditer(self.text)]

    @cached_property
    def prose(self):
        """The page with its blocks blanked, so that an offset is the same in both."""
        return FENCE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), self.text)

    def line_at(self, offset):
        return self.text.count("\n", 0, offset) + 1

    @cached_property
    def commands(self):
        return [shown for block in self.blocks if block.language in (*SHELLS, "console") for shown in self.commands_in(block)]

    def commands_in(self, block):
        found, is_console = [], block.language == "console"
        for number, line in enumerate(block.text.splitlines(), block.line):
            place = f"{self.name}:{number}"
            if found and not found[-1].output and not is_whole(found[-1].text):
                found[-1].text += "\n" + line
            elif is_console and line.startswith("$ "):
                found.append(Shown(line[2:], place, []))
            elif is_console:
                assert found, f"{place}: output with no command above it"
                found[-1].output.append(line)
            elif line.strip() and not line.startswith("#"):
                found.append(Shown(line, place))
        return found

    @cached_property
    def spans(self):
        """Code inside sentences and tables."""
        return [Shown(" ".join(found[1].replace("\\|", "|").split()), f"{self.name}:{self.line_at(found.start())}")
                for found in re.finditer(r"`([^`]+)`", self.prose)]

    @cached_property
    def links(self):
        return re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]+`", "code", self.prose))

    @cached_property
    def anchors(self):
        headings = re.findall(r"^#+ (.*)", self.prose, re.M)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def read_page(path):
    return Page(str(path.relative_to(ROOT)), path.read_text())


PAGES = [read_page(path) for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))]
