"""Random XES documents, and what one means, by way of Python's own XML library."""

import random
import re
import xml.etree.ElementTree as ET
from datetime import UTC, datetime, timedelta, timezone

STANDARD_KEYS = ["concept:name", "lifecycle:transition", "org:resource", "time:timestamp"]
KEYS = [*STANDARD_KEYS, "cost", "a b", "é", "", 'q"<&>', "k" * 70]
TEXTS = ["", " ", "A", "None", "a\nb\tc\r", "<&\"'>]]>", "\\", "検査𝛼", "007", "x" * 3000]
FLOATS = ["1.5", "-0.0", "0", "1E300", "5e-324", "NaN", "-INF", "inf", " 2.50 ", ".5", "3."]
INTS = ["0", "+7", "-9223372036854775808", "9223372036854775807", " 12 "]
SCALARS = ["string", "string", "string", "date", "int", "float", "boolean", "id"]


def instant(text: str) -> datetime:
    moment = datetime.fromisoformat(re.sub(r"(\.\d{6})\d+", r"\1", text))
    return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)


READERS = {
    "date": instant,
    "int": int,
    "float": float,
    "boolean": lambda text: text.lower() in ("true", "1"),
}


def random_date(draw: random.Random) -> str:
    zone = draw.choice([None, UTC, timezone(timedelta(minutes=draw.randrange(-720, 840, 15)))])
    since = timedelta(days=draw.randrange(3_000_000), microseconds=draw.randrange(86_400_000_000))
    spelt = (datetime(2, 1, 1, tzinfo=zone) + since).isoformat(
        timespec=draw.choice(["seconds", "milliseconds", "microseconds"])
    )
    return re.sub(r"\.\d{6}", lambda fraction: fraction[0] + draw.choice(["", "999"]), spelt)


def random_value(draw: random.Random, tag: str) -> str:
    if tag == "date":
        return random_date(draw)
    choices = {"int": INTS, "float": FLOATS, "boolean": ["true", "False", "1", "0"]}
    return draw.choice(choices.get(tag, TEXTS))


def add_attributes(draw: random.Random, parent: ET.Element, depth: int = 0) -> None:
    for _ in range(draw.randrange(5 - depth)):
        tag = draw.choice([*SCALARS, "list", "container"])
        element = ET.SubElement(parent, tag)
        if draw.random() < 0.97:
            element.set("key", draw.choice(KEYS))
        if tag in SCALARS and draw.random() < 0.97:
            element.set("value", random_value(draw, tag))
        if draw.random() < 0.03:
            element.set("note", draw.choice(TEXTS))
        if tag not in SCALARS or draw.random() < 0.15:
            add_attributes(draw, element, depth + 1)
        if tag == "list" and draw.random() < 0.7:
            add_attributes(draw, ET.SubElement(element, "values"), depth + 1)


def add_event(draw: random.Random, parent: ET.Element) -> None:
    event = ET.SubElement(parent, "event")
    for key in STANDARD_KEYS:
        if draw.random() < 0.7:
            tag = "date" if key == "time:timestamp" else "string"
            ET.SubElement(event, tag, key=key, value=random_value(draw, tag))
    add_attributes(draw, event)


def random_log(seed: int, traces: int = 30) -> ET.Element:
    draw = random.Random(seed)
    log = ET.Element("log", {"xes.version": "1.0", "maker": draw.choice(TEXTS)})
    ET.SubElement(log, "extension", name="Shop & Co", prefix="shop", uri="urn:example:shop")
    add_attributes(draw, ET.SubElement(log, "global", scope="trace"))
    ET.SubElement(log, "classifier", name="C", keys="concept:name 'a b'")
    add_attributes(draw, log)
    for _ in range(traces):
        trace = ET.SubElement(log, "trace")
        add_attributes(draw, trace)
        for _ in range(draw.randrange(5)):
            add_event(draw, trace)
        add_attributes(draw, trace, depth=3)
        if draw.random() < 0.1:
            add_event(draw, log)
    return log


def value_of(element: ET.Element) -> object:
    written = element.get("value")
    return None if written is None else READERS.get(element.tag, str)(written)


def meaning(element: ET.Element) -> tuple:
    """The tree, less the spelling of values and the order of attributes with different keys."""
    facts = sorted((element.attrib | {"value": repr(value_of(element))}).items())
    children = list(element)
    if element.tag in ("log", "trace", "event"):
        children.sort(key=lambda c: (c.tag == "event", c.tag == "trace", c.get("key", "")))
    return element.tag, facts, [meaning(child) for child in children]


def as_json(element: ET.Element) -> object:
    """What `attributes` shows."""
    if element.tag in ("log", "trace", "event", "container"):
        return {c.get("key"): as_json(c) for c in element if "key" in c.attrib}
    if element.tag == "list":
        values = element.find("values")
        return [as_json(item) for item in (element if values is None else values)]
    value = value_of(element)
    if isinstance(value, datetime):
        precision = "microseconds" if value.microsecond % 1000 else "milliseconds"
        return value.isoformat(timespec=precision)
    if isinstance(value, float):
        names = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}
        return names.get(str(value), value)
    return value


def parse(document: str) -> ET.Element:
    root = ET.fromstring(document.encode())
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def bytea(data: bytes) -> str:
    return f"'\\x{data.hex()}'::bytea"


def importing(data: bytes | str, log: str = "l", options: str = "replace => true") -> str:
    data = data.encode() if isinstance(data, str) else data
    return f"SELECT * FROM eventmine.import_xes('{log}', {bytea(data)}, {options})"
