"""ALTER EXTENSION UPDATE from each version in test/upgrade/released must equal a fresh install.

Made-up versions, whose upgrade scripts are right or have one fault each, show that it can fail.
"""

import difflib
import json
import os
import re
import subprocess
import tempfile
from pathlib import Path

from .client import Database, SqlError
from .tenants import DELETE, FILL_RUNS, READ, REFUSED, TENANTS, TenantsTest, reach

ROOT = Path(__file__).resolve().parents[2]
SCRIPTS = ROOT / "test/upgrade"
VERSION = re.search(r"default_version = '(.*)'", (ROOT / "eventmine.control").read_text())[1]

READ_USERS_VIEWS = r"""
SELECT format('SELECT %L, r::text FROM %1$s AS r ORDER BY 2', oid::regclass)
FROM pg_class WHERE relnamespace = 'mine'::regnamespace ORDER BY relname \gexec
"""

NEW = "step_phase_data_source", "_run"

# One of each change that docs/upgrading.md describes.
NEW_RESULT_COLUMN = "ALTER TYPE eventmine.rule_stats_row ADD ATTRIBUTE made_up bigint;"
NEW_ARGUMENT = """
DROP FUNCTION eventmine.drop_log;
CREATE FUNCTION eventmine.drop_log(log text, made_up int DEFAULT 1) RETURNS void
    AS 'MODULE_PATHNAME', 'eventmine_drop_log' LANGUAGE C;
"""
NEW_TABLE = "CREATE TABLE eventmine._made_up (log text PRIMARY KEY);"
NEW_TABLE_IS_DUMPED = "SELECT pg_catalog.pg_extension_config_dump('eventmine._made_up', '');"
NEW_TABLE_IS_LIMITED = "SELECT eventmine._limit_access('eventmine._made_up');"
CHANGES = NEW_RESULT_COLUMN + NEW_ARGUMENT + NEW_TABLE + NEW_TABLE_IS_DUMPED + NEW_TABLE_IS_LIMITED


def staged(stage: Path, name: str) -> Path:
    """Where a file of the extension lies in an installation that was made with DESTDIR."""
    shared = subprocess.check_output([os.environ["PG_CONFIG"], "--sharedir"], text=True)
    return Path(f"{stage}{shared.strip()}", "extension", name)


def installed(name: str) -> Path:
    return staged(Path(os.environ["EVENTMINE_TEMP"], "install"), name)


def current_script() -> str:
    return installed(f"eventmine--{VERSION}.sql").read_text()


def differences(topic: str, wanted: str, got: str) -> list[str]:
    lines = difflib.unified_diff(wanted.splitlines(), got.splitlines(), n=0, lineterm="")
    return [f"{topic}: {line:.400}" for line in lines if not line.startswith(("@@", "---", "+++"))]


class UpgradeTest(TenantsTest):
    def install_script(self, name: str, text: str) -> None:
        path = installed(f"eventmine--{name}.sql")
        self.assertFalse(path.exists(), f"{path.name} is installed already")
        self.addCleanup(path.unlink)
        path.write_text(text)
        path.chmod(0o644)

    def database_in_use(self, version: str, reader: str, writer: str) -> Database:
        db = self.database()
        db.run(f"CREATE EXTENSION eventmine VERSION '{version}'")
        roles = f"--set=reader={reader}", f"--set=writer={writer}"
        db.psql("", *roles, "--file", str(SCRIPTS / "before.sql"))
        return db

    def upgrade_faults(self, old: str, new: str) -> list[str]:
        roles = self.role(), self.role()
        upgraded, fresh = self.database_in_use(old, *roles), self.database_in_use(new, *roles)
        views_before = upgraded.run(READ_USERS_VIEWS)
        upgraded.run(f"ALTER EXTENSION eventmine UPDATE TO '{new}'")
        databases = {"": upgraded}
        # A restore installs the default version.
        if new == VERSION:
            databases["restored "] = self.restored(self.dump(upgraded))
        else:
            # The made-up version adds a table, after which users grant again.
            upgraded.run(f"SELECT eventmine.grant_access('{roles[0]}')")
            upgraded.run(f"SELECT eventmine.grant_access('{roles[1]}', can_write => true)")
        faults = []
        for label, db in databases.items():
            faults += differences(f"{label}views", views_before, db.run(READ_USERS_VIEWS))
        for topic, name in ("catalog", "catalog.sql"), ("data", "after.sql"):
            script = (SCRIPTS / name).read_text()
            wanted = fresh.run(script)
            for label, db in databases.items():
                faults += differences(label + topic, wanted, db.run(script))
        return faults


class Released(UpgradeTest):
    def test_each_released_version_upgrades_to_this_one(self):
        released = sorted(SCRIPTS.glob("released/eventmine--*.sql"))
        self.assertTrue(released, "test/upgrade/released holds no script")
        for script in released:
            version = script.stem.removeprefix("eventmine--")
            with self.subTest(version=version):
                if version == VERSION:
                    self.assertTrue(
                        script.read_text() == current_script(),
                        f"sql/ has changed since {version} was released: see docs/upgrading.md",
                    )
                else:
                    self.install_script(version, script.read_text())
                    self.assertEqual(self.upgrade_faults(version, VERSION)[:20], [])

    def test_what_each_release_stored_gives_the_answers_that_it_gave(self):
        """The test above stores with today's library, so it would miss a change of a format."""
        for script in sorted(SCRIPTS.glob("released/eventmine--*.sql")):
            dump = script.with_name(script.name.replace("eventmine", "dump"))
            with self.subTest(dump=dump.name):
                db = self.restored(dump.read_text(encoding="utf-8"))
                answers = db.rows("SELECT question, answer, answer_to(question) FROM questions")
                self.assertTrue(answers)
                for question, then, now in answers:
                    self.assertIsNotNone(then, question)
                    self.assertEqual(now, then, question)

    def test_the_version_is_the_same_everywhere(self):
        meta = json.loads((ROOT / "META.json").read_text())
        self.assertEqual(meta["version"], VERSION)
        self.assertEqual(meta["provides"]["eventmine"]["version"], VERSION)
        self.assertIn(f"\nEXTVERSION = {VERSION}\n", (ROOT / "Makefile").read_text())

    def test_make_installs_upgrade_scripts(self):
        source = Path(os.environ["EVENTMINE_TEMP"], "source")
        script = source / "sql/upgrades/eventmine--old--new.sql"
        script.parent.mkdir(exist_ok=True)
        script.touch()
        self.addCleanup(script.unlink)
        with tempfile.TemporaryDirectory() as stage:
            subprocess.run(["make", "-s", "install", f"DESTDIR={stage}"], cwd=source, check=True)
            self.assertTrue(staged(Path(stage), script.name).exists())


class AccessFromTheFirstRelease(UpgradeTest):
    """0.1.0 had no limits. Its manual advised policies of one's own, which a dump loses."""

    def setUp(self):
        self.install_script("0.1.0", (SCRIPTS / "released/eventmine--0.1.0.sql").read_text())
        self.owner, self.reader, self.writer = self.role(), self.role(), self.role()
        self.member = self.role(f"IN ROLE {self.writer}")
        self.backup = self.role("IN ROLE pg_read_all_data, pg_write_all_data")
        self.by_hand = self.role()
        self.roles = self.owner, self.reader, self.writer, self.member, self.backup, self.by_hand
        self.db = self.tenants(self.owner, "0.1.0")
        self.old_relations = set(reach(self.db, "NONE", kinds="rv"))
        self.db.run(f"""
            SELECT eventmine.grant_access('{self.reader}');
            SELECT eventmine.grant_access('{self.writer}', can_write => true);
            GRANT SELECT, DELETE ON eventmine.step TO {self.by_hand};
            GRANT SELECT (log) ON eventmine._log TO {self.by_hand}""")

    def on_each_table(self, statements: str) -> None:
        self.db.run(rf"""SELECT format($${statements}$$, attrelid::regclass, attname)
            FROM pg_extension, pg_attribute WHERE extname = 'eventmine'
             AND attrelid = ANY (extconfig) AND attname IN ('log', 'stream') \gexec""")

    def access(self, db: Database) -> dict[str, set[tuple]]:
        """For each role, every statement, table or view of 0.1.0, and name that it reaches."""
        return {
            role: {
                (statement, relation, name)
                for statement, kinds in ((READ, "rv"), (DELETE, "r"))
                for relation, names in reach(db, role, statement, kinds).items()
                for name in names - {REFUSED}
                if relation in self.old_relations
            }
            for role in self.roles
        }

    def update(self, *kept_by_a_dump: str) -> tuple[Database, str]:
        """Returns a restored copy, and the update's messages."""
        before = self.access(self.db)
        messages = self.db.messages("ALTER EXTENSION eventmine UPDATE")
        self.assertEqual(self.access(self.db), before)
        self.db.run(FILL_RUNS)
        before = self.access(self.db)
        copy = self.restored(self.dump(self.db), self.owner)
        for db in self.db, copy:
            for role in self.roles:
                seen = reach(db, role)
                self.assertEqual({seen[new] == seen["step_data_source"] for new in NEW}, {True})
        for role, restored in self.access(copy).items():
            self.assertEqual(restored - before[role], set(), role)
            if role in kept_by_a_dump:
                self.assertEqual(restored, before[role], role)
        return copy, messages

    def test_grants_stay_as_they_were(self):
        self.db.run("GRANT SELECT ON eventmine.cpu TO PUBLIC")
        _, messages = self.update(*self.roles)
        self.assertEqual(messages, "")
        self.assert_reach(self.db, self.member, TENANTS, TENANTS, DELETE)
        self.assertIn("south", self.dump(self.db, f"--role={self.reader}", "--enable-row-security"))
        limit = f"SELECT eventmine.grant_access('{self.by_hand}', logs => '{{north}}')"
        with self.assertRaisesRegex(SqlError, "cannot be limited"):
            self.db.run(limit)
        self.db.run(f"REVOKE ALL ON ALL TABLES IN SCHEMA eventmine FROM PUBLIC; {limit}")
        self.assert_reach(self.db, self.by_hand, {"north"}, ())

        as_owner = f"--role={self.owner}", "--enable-row-security"
        with self.assertRaisesRegex(AssertionError, "grant_access"):
            self.dump(self.db, *as_owner)
        self.db.run("SELECT eventmine.grant_access('pg_database_owner')")
        self.assertIn("south", self.dump(self.db, *as_owner))

    def test_the_policies_that_its_manual_advised(self):
        self.on_each_table(f"""ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY;
            CREATE POLICY north ON %1$s TO {self.writer} USING (%2$I = 'north');
            CREATE POLICY everything ON %1$s FOR SELECT TO {self.reader} USING (true)""")
        copy, messages = self.update(self.reader)
        self.assertRegex(messages, f"WARNING: .*policies of your own.*{self.writer}")
        alert = "SELECT eventmine.create_alert('{}', 'SELECT now() AS ts', '{}', arrival => NULL);"
        for role, name in ("NONE", "theirs"), (self.member, "own"):
            self.db.run(f"SET ROLE {role}; {alert.format(name, 'PATTERN ANY a WITHIN 1')}")
        for role, names in (self.reader, "own\ntheirs\n"), (self.member, "own\n"):
            listed = f"SET ROLE {role}; SELECT name FROM eventmine.alerts ORDER BY 1"
            self.assertEqual(self.db.run(listed), names)
        self.assertNotIn(self.reader, messages)
        # No policy of the user's says which object-centric logs are the member's, so none are.
        for db, statement, wanted in (self.db, DELETE, {"north"}), (copy, READ, {REFUSED}):
            for table, names in reach(db, self.member, statement).items():
                self.assertEqual(names, set() if table.startswith("_ocel") else wanted, table)

        # The upgrade step of the changelog.
        self.db.run(f"SELECT eventmine.grant_access('{self.writer}', true, logs => '{{north}}')")
        self.on_each_table(
            "DROP POLICY IF EXISTS north ON %1$s; DROP POLICY IF EXISTS everything ON %1$s"
        )
        for db in self.db, self.restored(self.dump(self.db)):
            self.assert_reach(db, self.member, {"north"}, (), DELETE)
            self.assert_reach(db, self.reader, TENANTS, TENANTS)

    def test_other_policies(self):
        self.db.run(f"""SET search_path = eventmine;
            CREATE POLICY by_name ON _log USING (log = 'north' OR current_user = '{self.reader}');
            CREATE POLICY everything ON _event USING (true);
            CREATE POLICY hidden ON _event AS RESTRICTIVE TO {self.member} USING (log = 'south');
            CREATE POLICY reading ON step FOR SELECT USING (true);
            CREATE POLICY dormant ON ram USING (false);
            ALTER TABLE _log ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
            ALTER TABLE _event ENABLE ROW LEVEL SECURITY;
            ALTER TABLE step ENABLE ROW LEVEL SECURITY;
            ALTER TABLE cpu ENABLE ROW LEVEL SECURITY""")
        copy, messages = self.update()
        self.assertIn('policy "dormant" on ram', messages)
        seen = reach(copy, self.reader)
        self.assertEqual(
            [seen[table] for table in ("_log", "_event", "step", "cpu", "ram")],
            [{REFUSED}, TENANTS, TENANTS, set(), TENANTS],
        )

    def test_a_tenant_goes_on_importing_and_dropping_under_its_own_policies(self):
        self.db.run("CREATE TABLE mine AS SELECT 'north' AS name; GRANT SELECT ON mine TO PUBLIC")
        self.on_each_table("""ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY;
            CREATE POLICY north ON %1$s USING (EXISTS (SELECT FROM mine WHERE name = %2$I))""")
        self.db.run(f"ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO {self.by_hand}")
        self.db.run("ALTER EXTENSION eventmine UPDATE")
        self.db.run("DELETE FROM eventmine.step_phase_environment_variable")
        document = (
            "convert_to(string_agg(line, ''), 'UTF8') FROM eventmine.export_xes('north') line"
        )
        self.assertEqual(
            self.db.run(f"""SET ROLE {self.writer};
                SELECT eventmine.import_xes('north', data, replace => true)
                FROM (SELECT {document}) AS file (data);
                SELECT log, data_source_id FROM eventmine.step_phase_data_source;
                SELECT log, data_source FROM eventmine.dark_data_by_layer;
                SELECT eventmine.drop_log('north'); RESET ROLE;
                SELECT count(*) FROM eventmine.step_phase_data_source"""),
            "(1,1)\nnorth|x\nnorth|x\n\n0\n",
        )
        self.assertEqual([reach(self.db, self.by_hand)[new] for new in NEW], [{REFUSED}] * 2)

    def test_a_policy_that_does_not_fit_a_new_table_closes_it(self):
        self.db.run("""ALTER TABLE eventmine.step_data_source ENABLE ROW LEVEL SECURITY;
            CREATE POLICY by_step ON eventmine.step_data_source USING (step_id = 'x')""")
        self.assertIn("does not fit", self.db.messages("ALTER EXTENSION eventmine UPDATE"))
        self.db.run(FILL_RUNS)
        seen = reach(self.db, self.reader, kinds="rv")
        self.assertEqual([seen[new] for new in NEW], [set(), set()])
        self.assertEqual(seen["dark_data_by_layer"], TENANTS)

    def test_uses_that_it_stored_for_a_step_stay_what_they_meant(self):
        """It kept a step's first layer and a source's first volume, and no use of a run."""
        events = "".join(
            f'<trace><event><string key="StepID" value="s"/><string key="DataSourceID" value="d"/>'
            f'<string key="StepContinuumLayer" value="{layer}"/>'
            f'<string key="DataSourceVolume" value="{volume}"/>'
            '<string key="DataSourceType" value="Output"/></event></trace>'
            for layer, volume in (("Edge", 1), ("Cloud", 2))
        )
        store = f"SELECT eventmine.import_xes('{{}}', '<log>{events}</log>')"
        read = f"""SET ROLE {self.reader}; SELECT eventmine.export_xes('old');
            SELECT * FROM eventmine.dark_data_by_layer WHERE log = 'old';
            SELECT * FROM eventmine.layer_usage WHERE log = 'old'"""
        self.assertIn("WARNING", self.db.messages(store.format("old")))
        before = self.db.run(read)
        self.db.run("ALTER EXTENSION eventmine UPDATE")
        self.assertEqual(self.db.messages(store.format("new")), "")
        for db in self.db, self.restored(self.dump(self.db)):
            self.assertEqual(db.run(read), before)
            for log, volume in ("old", 1), ("new", 2):
                dark = db.call("dark_data", log, before=f"SET ROLE {self.reader};")
                self.assertEqual(dark, [("d", "never read", volume, ["s"], None, None)])

    def test_its_dump_restores_and_opens_nothing_until_access_is_granted_again(self):
        self.on_each_table("""ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY;
            CREATE POLICY north ON %1$s USING (%2$I = 'north')""")
        copy = self.restored(self.dump(self.db))
        copy.run(FILL_RUNS)
        self.assert_reach(copy, "NONE", TENANTS, TENANTS)
        for role in self.reader, self.writer, self.member, self.by_hand:
            self.assert_refused(copy, role)
        copy.run(f"SELECT eventmine.grant_access('{self.reader}')")
        self.assert_reach(copy, self.reader, TENANTS, TENANTS)

    def test_the_library_serves_a_granted_role_before_the_update(self):
        self.on_each_table("""ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY;
            CREATE POLICY north ON %1$s USING (%2$I = 'north')""")
        store = (
            f"SET ROLE {self.writer}; SELECT eventmine.import_xes('{{}}', '<log/>', 'UTC', true)"
        )
        self.assertEqual(self.db.run(store.format("north")), "(0,0)\n")
        with self.assertRaisesRegex(SqlError, "row-level security"):
            self.db.run(store.format("south"))


class MadeUp(UpgradeTest):
    def faults(self, upgrade: str) -> list[str]:
        self.install_script("old", current_script())
        self.install_script("new", current_script() + CHANGES)
        self.install_script("old--new", upgrade)
        return self.upgrade_faults("old", "new")

    def test_a_right_script_has_no_fault(self):
        self.assertEqual(self.faults(CHANGES), [])

    def test_what_a_script_leaves_out_is_seen(self):
        upgrade = NEW_ARGUMENT.replace("DEFAULT 1", "DEFAULT 2") + NEW_TABLE
        faults = "\n".join(self.faults(upgrade))
        self.assertIn("catalog: -eventmine.rule_stats_row.made_up", faults)
        self.assertIn("catalog: -eventmine._made_up: dumped", faults)
        self.assertRegex(faults, r"catalog: \+eventmine.drop_log\(.*DEFAULT 2")
        self.assertIn("catalog: -_made_up _eventmine_select", faults)

    def test_users_grants_that_a_script_keeps_from_being_dumped_are_seen(self):
        faults = self.faults(CHANGES + "GRANT SELECT ON eventmine.step TO pg_database_owner;")
        self.assertIn("catalog: +table eventmine.step: not dumped", "\n".join(faults))

    def test_lost_data_is_seen(self):
        damage = """
            DELETE FROM eventmine._event WHERE log = 'orders' AND seq = 2;
            UPDATE eventmine._episode_stream SET min_support = 11;
            ALTER SEQUENCE eventmine._event_id_seq RESTART 9000000;
        """
        faults = "\n".join(self.faults(CHANGES + damage))
        self.assertIn("views: -mine.orders|", faults)
        self.assertIn("data: -eventmine._event|", faults)
        self.assertIn("data: -eventmine._episode_stream|", faults)
        self.assertIn("data: -_event_id_seq|", faults)

    def test_a_script_that_needs_users_to_drop_their_views_fails(self):
        with self.assertRaisesRegex(SqlError, "view mine.stats depends on function"):
            self.faults("DROP FUNCTION eventmine.rule_stats;")
