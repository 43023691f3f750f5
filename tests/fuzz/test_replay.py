"""The fuzz targets on their seeds, and on each input that once broke one."""

import subprocess
from pathlib import Path

from fuzz import seeds
from support.harness import BUILD, Case, needs

CASES = Path(__file__).parent / "cases"


class Replay(Case):
    def replay(self, target, paths):
        done = subprocess.run([BUILD / "tests/fuzz/replay", target, *paths], capture_output=True, timeout=300)
        self.assertEqual((done.returncode, done.stderr.decode(errors="replace")), (0, ""), done.stdout[-300:])
        return done.stdout.decode().splitlines()

    @needs("lspci")
    @needs("lstopo-no-graphics")
    def test_each_seed_gets_past_its_parser(self):
        for target in seeds.TARGETS:
            with self.subTest(target):
                paths = seeds.write(target, self.folder / target)
                self.assertEqual(self.replay(target, paths), [f"{path} accepted" for path in paths])

    def test_what_the_fuzzers_found(self):
        for folder in sorted(CASES.iterdir()):
            with self.subTest(folder.name):
                paths = sorted(folder.iterdir())
                self.assertEqual(len(self.replay(folder.name, paths)), len(paths))
