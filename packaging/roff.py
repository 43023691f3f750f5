"""A man page, built from plain text."""

from __future__ import annotations

import re


def escape(text: str) -> str:
    """Text that prints as it is written, so that a command can be copied from the page."""
    for plain, escaped in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"), ("`", r"\(ga"), ("~", r"\(ti"), ("^", r"\(ha"):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text, flags=re.M)


def bold(text: str) -> str:
    return rf"\fB{escape(text)}\fR"


def with_placeholders(text: str) -> str:
    """Words in capitals, which stand for the user's own, go in italics."""
    return "".join(rf"\fI{part}\fR" if index % 2 else escape(part)
                   for index, part in enumerate(re.split(r"\b([A-Z][A-Z_]*)\b", text)))


class Page:
    def __init__(self, name: str, section: int, version: str, summary: str) -> None:
        # Neither hyphenated nor justified: both would break up options and names.
        self.lines = [f'.TH {escape(name.upper())} {section} "" "gpupath {version}"',
                      ".nh", ".nr HY 0", ".ad l", ".ds AD l"]
        self.heading("Name")
        self.lines.append(escape(f"{name} - {summary}"))

    def heading(self, title: str) -> None:
        self.lines.append(f'.SH "{escape(title.upper())}"')

    def subheading(self, title: str) -> None:
        self.lines.append(f'.SS "{escape(title)}"')

    def marked_up(self, roff: str) -> None:
        self.lines += [".PP", roff]

    def paragraph(self, text: str) -> None:
        self.marked_up(escape(" ".join(text.split())))

    def item(self, roff_term: str, text: str) -> None:
        self.lines += [".TP", roff_term, escape(" ".join(text.split())) or r"\&"]

    def verbatim(self, text: str) -> None:
        self.lines += [".PP", ".EX", escape(text), ".EE"]

    def see_also(self, pages: list[tuple[str, int]]) -> None:
        self.heading("See also")
        self.marked_up(", ".join(f"{bold(name)}({section})" for name, section in pages))
        self.paragraph("The manual is in share/doc/gpupath, under the prefix that gpupath is installed in.")

    def text(self) -> str:
        return "\n".join(self.lines) + "\n"
