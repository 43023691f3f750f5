"""The manual and --help name the same commands and options."""

import re
import unittest

from docs.pages import PAGES
from docs.shell import programs_in, script_of
from docs.usage import call_in, commands_of, spellings_of
from support.harness import ROOT


def calls_on(page):
    """In a sentence, a command of gpupath may stand without the program's name."""
    for shown in page.commands:
        yield from ((shown, call_in(words)) for words in programs_in(shown.text))
    for span in page.spans:
        first, _, rest = span.text.partition(" ")
        if first in commands_of("gpupath") and rest.startswith("-") and page.name != "docs/sweeping.md":
            yield span, call_in(["gpupath", *span.text.split()])
        elif "gpupath" in span.text and rest:
            yield from ((span, call_in(words)) for words in programs_in(span.text))


def section_of(program, command):
    """The command's part of docs/commands.md, and the pages that it links to."""
    [page] = [page for page in PAGES if page.name == "docs/commands.md"]
    name = command if program == "gpupath" else f"{program} {command}"
    row = re.search(rf"^\|(?:[^|]* )?`{name}[ `].*", page.text, re.M)
    assert row, f"docs/commands.md has no row for {name}"
    own = re.search(rf"^## {name}\n(.*?)^## ", page.text, re.M | re.S)
    linked = {f"docs/{target}" for target in re.findall(r"\]\((\w+\.md)", row[0])}
    common = page.text[:page.text.index("| Command |")]
    return "\n".join([common, row[0], own[1] if own else "", *((ROOT / name).read_text() for name in linked)])


class Options(unittest.TestCase):
    maxDiff = None

    def assert_shown_exist(self, program):
        calls = [(shown, call) for page in PAGES for shown, call in calls_on(page) if call and call.program == program]
        self.assertTrue(calls)
        self.assertEqual([(shown.place, call.command, call.unknown) for shown, call in calls if call.unknown], [])

    def assert_all_are_documented(self, program):
        missing = []
        for command in commands_of(program):
            text, spellings = section_of(program, command), spellings_of(program, command)
            self.assertTrue(spellings)
            missing += [f"{command} {long}" for short, long, _ in spellings
                        if not re.search(rf"(?<![\w-])({long}|{short or long})(?![\w-])", text)]
        self.assertEqual(missing, [])

    def test_every_option_that_is_shown_exists(self):
        self.assert_shown_exist("gpupath")

    def test_every_option_is_documented_with_its_command(self):
        self.assert_all_are_documented("gpupath")

    def test_every_script_that_is_shown_exists_and_knows_its_options(self):
        shown = [(each, script_of(each.text)) for page in PAGES for each in page.commands + page.spans if script_of(each.text)]
        self.assertTrue(shown)
        for each, script in shown:
            self.assertTrue((ROOT / script).exists(), each.place)
            for option in re.findall(r"--[\w-]+", each.text):
                self.assertTrue(re.search(rf"{option}(?![\w-])", (ROOT / script).read_text()), f"{each.place}: {option}")

    def test_a_wrong_option_is_caught(self):
        for text, unknown in (("sudo gpupath check --whithin PXB", ["--whithin"]), ("gpupath chek", ["chek"]),
                              ("srun -n 8 gpupath bind --gpu auto -- python -u train.py", []),
                              ("ssh a sudo gpupath snapshot -x -o - | gpupath check - -y", ["-x", "-y"])):
            self.assertEqual([name for words in programs_in(text) for name in call_in(words).unknown], unknown)
