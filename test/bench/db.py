"""The private server, through psql."""

import json
import os
import subprocess
from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]
SQL = Path(__file__).with_name("sql")
PROCESSES = 2  # for eventmine and for each peer
WORK_MEM = "256MB"


class BenchError(Exception):
    pass


def run(command: list[str], stdin: bytes = b"", **environment: str) -> str:
    done = subprocess.run(
        command, input=stdin, capture_output=True, env=os.environ | environment, check=False
    )
    if done.returncode:
        raise BenchError(f"{command[0]} failed: {done.stderr.decode(errors='replace')}")
    return done.stdout.decode()


def _psql(arguments: list[str], stdin: bytes, processes: int) -> str:
    return run(
        ["psql", "-XAtq", "-v", "ON_ERROR_STOP=1", *arguments],
        stdin,
        PGOPTIONS=f"-c jit=off -c work_mem={WORK_MEM}"
        f" -c max_parallel_workers_per_gather={processes - 1}",
        LC_ALL="C",  # for the wording of \timing
        PGCLIENTENCODING="UTF8",
    )


def psql(script: str, processes: int = PROCESSES) -> str:
    return _psql([], script.encode(), processes)


def psql_file(path: Path, stdin: bytes = b"", /, **variables: object) -> str:
    settings = [f"--set={name}={value}" for name, value in variables.items()]
    return _psql([*settings, "--file", str(path)], stdin, PROCESSES)


def rows(query: str) -> list[list[Any]]:
    """The query's rows as lists of JSON values. Its columns must have different names."""
    found = json.loads(psql(f"SELECT coalesce(json_agg(q), '[]') FROM ({query}) q"))
    return [list(row.values()) for row in found]


def value(query: str) -> Any:
    return rows(query)[0][0]
