"""One psql that stays connected, since connecting costs far more than an input does."""

import os
import re
import select
import subprocess
import time
from typing import NamedTuple

# The small limits turn an input that merely asks for much work into a quick error.
TIMEOUT_SECONDS = 30
OPTIONS = (
    f"-c statement_timeout={TIMEOUT_SECONDS}s -c jit=off -c max_parallel_workers_per_gather=0"
    " -c eventmine.max_memory=16MB -c eventmine.max_result_rows=20000"
    " -c log_min_messages=fatal -c log_min_error_statement=panic"
)
END = re.compile(rb"^<<fuzz (\w{5}) >>\n<<fuzz end>>\n\Z", re.MULTILINE)

CRASHED = "crash"
HUNG = "hang"
SUCCEEDED = "00000"


class Outcome(NamedTuple):
    state: str  # an SQLSTATE, CRASHED or HUNG
    messages: str


class Connection:
    def __init__(self, database: str) -> None:
        self.psql = subprocess.Popen(
            ["psql", "-XAtq", "-o", os.devnull, "-v", "VERBOSITY=verbose", "-d", database],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=os.environ | {"PGOPTIONS": OPTIONS, "PGCLIENTENCODING": "UTF8"},
        )

    def close(self) -> None:
        self.psql.kill()
        self.psql.communicate()

    def run(self, statement: str, end: str = "ROLLBACK") -> Outcome:
        """Runs one statement in a transaction of its own."""
        script = f"BEGIN; {statement};\n\\set state :SQLSTATE\n{end};\n"
        script += "\\warn <<fuzz :state >>\n\\warn <<fuzz end>>\n"
        deadline = time.monotonic() + 2 * TIMEOUT_SECONDS
        said = b""
        try:
            self.psql.stdin.write(script.encode())
            self.psql.stdin.flush()
        except BrokenPipeError:
            return Outcome(CRASHED, "")
        while not (found := END.search(said[-64:])):
            left = max(deadline - time.monotonic(), 0)
            if not select.select([self.psql.stdout], [], [], left)[0]:
                return Outcome(HUNG, said.decode(errors="replace"))
            more = os.read(self.psql.stdout.fileno(), 1 << 16)
            if not more:
                return Outcome(CRASHED, said.decode(errors="replace"))
            said += more
        return Outcome(found[1].decode(), said[: -len(found[0])].decode(errors="replace"))
