"""The two serialized states: a coordinator's request, and the summary that a shard answers."""

import re
import struct
import zlib
from random import Random

from oracle.client import Database, call_text
from oracle.shards import answer_with, connect, remote_queries, spread

from .mutators import mutate_bytes

LOG = """
    CREATE TABLE log AS
    SELECT i AS id, jsonb_build_object('k', i / 2, 'a', jsonb_build_object('é', 'v' || i % 3)) body
    FROM generate_series(1, 24) i"""
CALLS = [
    call_text("attribute_profile", "sharded"),
    call_text("rule_stats", "sharded", "id = body.k"),
    call_text("correlation_rules", "sharded", alpha=0, only_interesting=False),
]
HEADER_BYTES = 4
HAS_CELLS_AT = 8  # in a request


def framed(header: bytes, pieces: list[bytes]) -> bytes:
    packed = [(len(piece), zlib.compress(piece)) for piece in pieces]
    body = b"".join(struct.pack("!II", length, len(data)) + data for length, data in packed)
    return header + body + struct.pack("!II", 0, len(pieces))


def mutate_summary(draw: Random, summary: bytes) -> bytes:
    """Mostly inside a piece, where the checksum would otherwise stop every change."""
    if draw.random() < 0.1:
        return mutate_bytes(draw, summary)
    piece = zlib.decompress(summary[HEADER_BYTES + 8 : -8])
    pieces = [bytes([number]) + piece[1:] for number in range(draw.choice([1, 1, 1, 2]))]
    at = draw.randrange(len(pieces))
    pieces[at] = mutate_bytes(draw, pieces[at])
    return framed(summary[:HEADER_BYTES], pieces)


class States:
    """Records what a real shard is asked and answers, and then puts a mock in its place."""

    def __init__(self, db: Database, shard: Database) -> None:
        shard.run("CREATE EXTENSION eventmine")
        db.run(LOG)
        connect(db, [shard])
        spread(db, [shard], "log", "id")
        self.exchanges = {call: self.record(db, shard, call) for call in CALLS}
        self.requests = [request for asked in self.exchanges.values() for request in asked]
        answer_with(shard, "int, jsonb", b"")

    @staticmethod
    def record(db: Database, shard: Database, call: str) -> dict[bytes, bytes]:
        def first_bytes(text: str) -> bytes:
            return bytes.fromhex(re.search(r"\\x([0-9a-f]+)", text)[1])

        sent = [query for query in remote_queries(db, call) if "_summary" in query]
        return {first_bytes(query): first_bytes(shard.run(query)) for query in sent}

    def request(self, draw: Random) -> str:
        request = mutate_bytes(draw, draw.choice(self.requests))
        return f"SELECT eventmine._summary('\\x{request.hex()}', id, body) FROM log"

    def summary(self, draw: Random) -> tuple[str, str]:
        """A statement for the shard, and then one for the coordinator."""
        call = draw.choice(CALLS)
        answers = {asked[HAS_CELLS_AT]: answer for asked, answer in self.exchanges[call].items()}
        step = draw.choice(list(answers))
        answers[step] = mutate_summary(draw, answers[step])
        cases = " ".join(f"WHEN {n} THEN '\\x{data.hex()}'::bytea" for n, data in answers.items())
        return (
            "CREATE OR REPLACE FUNCTION eventmine.answer(bytea, bytea, int, jsonb) RETURNS bytea"
            f" RETURN CASE get_byte($2, {HAS_CELLS_AT}) {cases} END",
            call,
        )
