"""Small random changes to bytes, text, JSON and XML. Most inputs get only one or two."""

import copy
import json
import re
import xml.etree.ElementTree as ET
from collections.abc import Iterator, Sequence
from random import Random

MAX_LENGTH = 100_000
TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
INTEGERS = [
    *(0, 1, 2, 3, -1, 100, 1000, 10**4, 10**6, 10**6 + 1, 10**15, 10**18, 10**40),
    *(-(2**31), -(2**63)),
    *(2**bits + step for bits in (6, 7, 8, 15, 16, 31, 32, 53, 63, 64) for step in (-1, 0, 1)),
]
NUMBERS = [*map(str, INTEGERS), "0.5", "-0", "1e308", "1e400", "1e-400", "NaN", "-Infinity", "0x10"]
SIGNS = [*"'\"\\()[]{}<>,;:.=-+*/%$&|#!?~ \t\r\n\x01\x7f", *"éİß∪τ\u00a0\u2028\ufeff\U0001f600", ""]
TIMES = [
    *("2024-02-29T23:59:60.9999999+15:59", "0000-00-00", "0001-01-01T00:00:00+14:00", "24:00:00"),
    *("9999-12-31T24:00:00-14:00", "294276-12-31 23:59:59", "-4713-11-24T00:00:00Z", "infinity"),
    *("31/12/99", "12/31/2024 12:00 AM", "2024-03-31 02:30 Europe/Rome", "178000000 years"),
]
# The last are the largest numbers at seven bits to a byte, and one that never ends.
BYTES = [
    *(bytes([byte]) for byte in (0, 1, 2, 0x7F, 0x80, 0xC3, 0xFF)),
    *(b"\0\0\0\0", b"\x7f\xff\xff\xff", b"\x80\0\0\0", b"\xff\xff\xff\xff", b"\0\1\0\0"),
    *(b"\xff\x7f", b"\xff\xff\xff\xff\x07", b"\xff\xff\xff\xff\x0f", b"\x80" * 6),
]


def rounds(draw: Random) -> range:
    return range(draw.choice([1, 1, 1, 1, 2, 2, 3, 5, 10]))


def span(draw: Random, length: int) -> slice:
    start = draw.randint(0, length)
    return slice(start, start + draw.choice([1, 1, 1, 2, 3, 5, 10, 40]))


def change_items(draw: Random, items: list, donor: Sequence, new: Sequence) -> None:
    """Changes a list in place, with a stretch of `donor` or with `new`."""
    place = span(draw, len(items))
    at = place.start
    match draw.randrange(16):
        case 0 | 1:
            del items[place]
        case 2:
            del items[at:]
        case 3 | 4:
            items[place] *= draw.choice([2, 2, 2, 3, 9, 65, 300, 1100])
        case 5 | 6:
            items[at:at] = donor[span(draw, len(donor))]
        case 7:
            items[place] = donor[span(draw, len(donor))]
        case 8:
            items[at:] = donor[draw.randint(0, len(donor)) :]
        case 9 | 10:
            items[at:at] = new
        case _:
            items[at : at + len(new)] = new


def mutate_bytes(draw: Random, data: bytes) -> bytes:
    items = list(data)
    for _ in rounds(draw):
        if items and draw.random() < 0.4:
            at = draw.randrange(len(items))
            items[at] = (items[at] + draw.choice([1, -1, 2, -2, 8, 64, 128])) % 256
        else:
            change_items(draw, items, data, draw.choice([*BYTES, draw.randbytes(2)]))
    return bytes(items[:MAX_LENGTH])


def mutate_text(draw: Random, seeds: Sequence[str], words: Sequence[str] = ()) -> str:
    """A seed, changed by tokens. Putting like in the place of like often keeps it valid."""
    tokens = TOKEN.findall(draw.choice(seeds))
    donor = TOKEN.findall(draw.choice(seeds))
    for _ in rounds(draw):
        is_like, likes = draw.choice(
            [(str.isdigit, NUMBERS), (str.isalpha, [*filter(str.isalpha, donor), *words])]
        )
        places = [at for at, token in enumerate(tokens) if is_like(token)]
        if places and likes and draw.random() < 0.45:
            tokens[draw.choice(places)] = draw.choice(likes)
        else:
            new = draw.choice(draw.choice([SIGNS, NUMBERS, words or SIGNS, words or SIGNS]))
            change_items(draw, tokens, donor, [new])
        del tokens[MAX_LENGTH:]
    return "".join(tokens)[:MAX_LENGTH]


def containers(value: object) -> Iterator[dict | list]:
    if isinstance(value, dict | list):
        yield value
        for inner in value.values() if isinstance(value, dict) else value:
            yield from containers(inner)


def mutate_json(draw: Random, seed: object, words: Sequence[str]) -> str:
    """Always valid JSON, since it is PostgreSQL that would refuse the rest."""
    root = [copy.deepcopy(seed)]
    for _ in rounds(draw):
        parent, other = draw.choices(list(containers(root)), k=2)
        slots = list(parent) if isinstance(parent, dict) else range(len(parent))
        others = list(other.values()) if isinstance(other, dict) else other
        odd = [None, True, False, "", 0.5, 1e300, -1e-300, [], {}, [[]], "é" * 300]
        new = copy.deepcopy(draw.choice(draw.choice([INTEGERS, words, odd, others or odd])))
        how = draw.randrange(5)
        if parent is root:
            root[0] = new
        elif slots and how == 0:
            del parent[draw.choice(slots)]
        elif slots and how < 4:
            slot = draw.choice(slots)
            parent[slot] = draw.randrange(4) if how == 1 and parent[slot] in (1, 2) else new
        elif isinstance(parent, dict):
            parent[draw.choice(words)] = new
        elif isinstance(new, dict | list):
            parent.append(new)
        else:
            parent += [new] * draw.choice([1, 1, 2, 70])
    return json.dumps(root[0], ensure_ascii=False)


def mutate_xml(draw: Random, document: bytes, words: Sequence[str]) -> bytes:
    """Mostly well formed, so that it gets past expat. `words` are tags, keys and values."""
    if draw.random() < 0.15:
        return mutate_text(draw, [document.decode()], words).encode()
    root = ET.fromstring(document)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for _ in rounds(draw):
        one, other = draw.choices(list(root.iter()), k=2)
        name = draw.choice(list(one.attrib) or ["id", "key", "value"])
        texts = [*other.attrib.values(), other.text or ""]
        value = draw.choice(draw.choice([NUMBERS, TIMES, words, texts, texts]))
        match draw.randrange(10):
            case 0 if len(one):
                del one[draw.randrange(len(one))]
            case 1 | 2:
                one.insert(draw.randint(0, len(one)), copy.deepcopy(other))
            case 3:
                one.tag = draw.choice([other.tag, *filter(str.isalpha, words)])
            case 4:
                one.attrib.pop(name, None)
            case 5:
                one.set(name, mutate_text(draw, [one.get(name, "")], words))
            case 6:
                for _ in range(draw.choice([1, 2, 30, 120])):
                    one = ET.SubElement(one, other.tag, other.attrib)
                    if len(list(root.iter())) > 600:
                        break
            case _ if not one.attrib:
                one.text = value
            case _:
                one.set(name, value)
        if len(list(root.iter())) > 600:
            break
    return ET.tostring(root, "utf-8")
