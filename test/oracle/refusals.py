"""Errors without a new connection after each, which costs more than most failing calls do."""

import re

from .client import Database, SqlError


def assert_refused(db: Database, script: str, pattern: str) -> None:
    """The script goes on after its error, and must end any transaction that it begins."""
    done = db.in_session(f"\\set ON_ERROR_STOP off\n{script};\n\\set ON_ERROR_STOP on")
    messages = done.stderr.decode(errors="replace")
    if done.returncode:
        raise SqlError(messages)
    _, *errors = messages.split("ERROR:")
    if not errors or not re.search(pattern, errors[0]):
        raise AssertionError(f"no first error matches {pattern!r} in {messages!r:.2000}")
