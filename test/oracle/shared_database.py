"""For files in which making databases and connections would take longer than the tests do."""

import unittest

from .client import DatabaseTest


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
