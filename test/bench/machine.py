"""What the figures were measured on."""

import os
import platform
import re
from collections.abc import Iterator
from pathlib import Path

from . import duckdb
from .db import PROCESSES, WORK_MEM, rows
from .report import Row, Table
from .timing import ROUNDS

SETUP = Table("Set-up", "")


def processor() -> str:
    info = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return model[1] if model else platform.machine()


def describe() -> Iterator[Row]:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    ((server, buffers, extension),) = rows(
        "SELECT current_setting('server_version') AS server,"
        " current_setting('shared_buffers') AS buffers, extversion"
        " FROM pg_extension WHERE extname = 'eventmine'"
    )
    yield SETUP.row(
        "Machine", f"{processor()}, {os.cpu_count()} cores, {memory:.0f} GiB, {platform.system()}"
    )
    yield SETUP.row(
        "Versions", f"eventmine {extension}, PostgreSQL {server}, DuckDB {duckdb.version()}"
    )
    yield SETUP.row(
        "Settings",
        f"{PROCESSES} processes or threads, shared_buffers {buffers}, work_mem {WORK_MEM}, no JIT",
    )
    yield SETUP.row("Timing", f"medians of {ROUNDS} interleaved pairs, after one to warm up")
