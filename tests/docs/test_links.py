"""Links lead somewhere, and the README leads to every page."""

import re
import unittest

from docs.pages import PAGES, read_page
from support.harness import ROOT


class Links(unittest.TestCase):
    maxDiff = None

    def test_every_relative_link_and_anchor_resolves(self):
        broken = []
        for page in [*PAGES, *map(read_page, ROOT.glob("data/*.md"))]:
            for link in page.links:
                file, _, anchor = link.partition("#")
                target = ((ROOT / page.name).parent / file).resolve() if file else ROOT / page.name
                if "://" not in link and not (target.exists() and (not anchor or anchor in read_page(target).anchors)):
                    broken.append((page.name, link))
        self.assertEqual(broken, [])

    def test_every_page_is_in_the_table_of_the_readme(self):
        readme, *pages = PAGES
        self.assertCountEqual(re.findall(r"^\| \[[^]]+\]\((docs/[^)]+)\)", readme.text, re.M), [page.name for page in pages])

    def test_every_page_that_the_sources_name_exists(self):
        files = [path for folder in ("src", "include", "data", "scripts", "examples") for path in (ROOT / folder).rglob("*") if path.is_file()]
        named = {name for path in files for name in re.findall(r"\bdocs/[\w-]+\.md", path.read_text(errors="replace"))}
        self.assertTrue(named)
        self.assertEqual([name for name in named if not (ROOT / name).exists()], [])
