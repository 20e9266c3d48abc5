"""For files in which making databases and connections would take longer than the tests do."""

import unittest

from .client import Database, DatabaseTest


def error_of(db: Database, script: str) -> str:
    """Returns the script's first error, or an empty text. Unlike db.run(), it keeps the connection.

    The statements after an error run too, so the one that should fail must be the last.
    """
    done = db.in_session(f"\\set ON_ERROR_STOP off\n{script}\n;\n\\set ON_ERROR_STOP on")
    return done.stderr.decode(errors="replace").partition("ERROR:")[2]


class SharedDatabaseTest(DatabaseTest):
    """All such classes of a file share `db`, so a test must make the tables that it reads."""

    is_prepared = False

    @classmethod
    def setUpClass(cls) -> None:
        if not SharedDatabaseTest.is_prepared:
            cls.prepare()
            SharedDatabaseTest.is_prepared = True
            unittest.addModuleCleanup(setattr, SharedDatabaseTest, "is_prepared", False)

    @classmethod
    def prepare(cls) -> None:
        """Runs once for a file."""
        cls.db.create()
        unittest.addModuleCleanup(cls.db.drop)
        cls.db.run("CREATE EXTENSION eventmine")

    def assert_error(self, script: str, pattern: str) -> None:
        with self.subTest(script[-200:]):
            self.assertRegex(error_of(self.db, script), pattern)
