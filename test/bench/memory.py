"""The peak memory of a query, in bytes, apart from shared buffers. Linux only."""

import os
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from .db import psql

SAMPLE_SECONDS = 0.002


def is_measurable() -> bool:
    return Path("/proc/self/status").exists()


def _sizes(field: str, status: str) -> list[int]:
    return [1024 * int(kilobytes) for kilobytes in re.findall(rf"{field}:\s*(\d+)", status)]


def peak_of_one_process(query: str) -> int:
    """How far the query grows its process's address space. The kernel keeps the exact peak."""
    status = "SELECT pg_read_file('/proc/self/status');"
    output = psql(f"{status}\n{query};\n{status}", processes=1)
    return _sizes("VmPeak", output)[-1] - _sizes("VmSize", output)[0]


def _server_bytes(postmaster: str) -> int:
    """Any other PostgreSQL's shared segments are counted too, so the machine should be quiet."""
    total = 0
    for file in Path("/proc").glob("[0-9]*/status"):
        with suppress(OSError):
            status = file.read_text(errors="replace")
            if f"\nPPid:\t{postmaster}\n" in status:
                total += sum(_sizes("RssAnon", status))
    for segment in Path("/dev/shm").glob("PostgreSQL.*"):
        with suppress(OSError):
            total += segment.stat().st_size
    return total


def peak_of_all_processes(query: str) -> int:
    """How far the server's private memory and shared segments grow. Samples can miss the peak."""
    postmaster = Path(os.environ["EVENTMINE_TEMP"], "data/postmaster.pid").read_text().split()[0]
    idle = peak = _server_bytes(postmaster)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(psql, query)
        while not running.done():
            peak = max(peak, _server_bytes(postmaster))
            time.sleep(SAMPLE_SECONDS)
        running.result()
    return peak - idle
