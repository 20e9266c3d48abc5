"""The demo, on a user's own file."""

import csv
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from .client import Database
from .processes import simulate, two_columns


class Demo(unittest.TestCase):
    def run_demo(self, rows: list[list[str]], options: str = "") -> subprocess.CompletedProcess:
        db = Database(f"eventmine_demo_{os.getpid()}")
        db.create()
        self.addCleanup(db.drop)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "it's my :log.csv")
            with path.open("w", newline="") as file:
                csv.writer(file, delimiter=";").writerows(rows)
            settings = {"PGDATABASE": db.name, "LOG": str(path), "OPTIONS": options}
            return subprocess.run(
                ["demo/run"], env=os.environ | settings, capture_output=True, text=True, check=False
            )

    def test_it_imports_suggests_and_shows_instances(self):
        events = simulate(1, 400)
        rows = [
            [shop, number, e.activity, e.time.strftime("%d.%m.%Y %H:%M:%S")]
            for shop, number, e in zip(*two_columns(events).values(), events, strict=True)
        ]
        done = self.run_demo([["Shop's", "Order No", "Step", "Time"], *rows])
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, r"""1 \| "Shop's" AND "Order No" +\|.* 400 \|""")
        first_case = [e.activity for e in events if e.case == events[0].case]
        self.assertIn(" > ".join(first_case), done.stdout)

    def test_options_settle_an_ambiguous_date(self):
        rows = [["a", "ts"], ["1", "03/04/2024"]]
        refused = self.run_demo(rows)
        self.assertNotEqual(refused.returncode, 0)
        self.assertIn("OPTIONS=", refused.stderr)
        self.assertEqual(self.run_demo(rows, "date_order => 'DMY'").returncode, 0)
