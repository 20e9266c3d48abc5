"""The check that several files make of a source."""

from . import definitions
from .client import DatabaseTest
from .definitions import Log


class RulesTest(DatabaseTest):
    def assert_source_is(self, source: str, log: Log, **named: object) -> None:
        """Its profile and all its candidate rules are the log's, with and without workers."""
        profile = self.call_with_any_workers("attribute_profile", source, **named)
        self.assert_rows(profile, definitions.attribute_profile(log))
        rules = self.call_with_any_workers(
            "correlation_rules", source, alpha=0, only_interesting=False, **named
        )
        self.assert_rows(sorted(rules), definitions.correlation_rules(log, alpha="0"))
