"""process_map: what it chooses to show, and that names stay text. Graphviz reads the DOT."""

import html
import json
import re
import subprocess
import xml.etree.ElementTree as ET
from collections import Counter
from itertools import pairwise
from random import Random

from .client import DatabaseTest, literal

Edges = dict[tuple[str, str], str]  # the labels, by the first lines of their nodes' labels

SVG = "{http://www.w3.org/2000/svg}"
ODD_NAMES = [
    *"\"\\<>&#`|{}[]()';%*_",
    *("end", "start", "stop", "node", "a1", 'a" -> "b', "ends in \\", "\\N \\G \\l \\n"),
    *("<b>bold</b>", "<script>alert(1)</script>", "&amp; &lt; &#65;", "#quot; #35;", "`code`"),
    *("%%{init: {}}%%", "--> x", "direction TB", "1. item", "**strong** _em_", "fa:fa-car $$x$$"),
    *("two\nlines", "two\r\nmore", "bell\x07 tab\t del\x7f", "Zürich 東京 😀"),
]
MERMAID_NODE = re.compile(r'^  (\w+)\(\[?"([^"]*)"\]?\)$', re.MULTILINE)
MERMAID_EDGE = re.compile(r'^  (\w+) -[-.]-?>\|"([^"]*)"\| (\w+)$', re.MULTILINE)


def graphviz(dot: str, *options: str) -> str:
    done = subprocess.run(["dot", *options], input=dot.encode(), capture_output=True, check=True)
    if done.stderr:
        raise AssertionError(done.stderr.decode())
    return done.stdout.decode()


def dot_edges(dot: str) -> Edges:
    graph = json.loads(graphviz(dot, "-Tdot_json", "-Kosage"))  # the quickest layout
    names = {item["_gvid"]: item["label"].split("\\n")[0] for item in graph["objects"]}
    return {(names[e["tail"]], names[e["head"]]): e["label"] for e in graph.get("edges", [])}


def mermaid_edges(mermaid: str) -> Edges:
    names = {node: label.split("<br>")[0] for node, label in MERMAID_NODE.findall(mermaid)}
    return {(names[a], names[b]): label for a, label, b in MERMAID_EDGE.findall(mermaid)}


def reached(origin: str, edges: list[tuple[str, str]]) -> set[str]:
    found = {origin}
    while more := {b for a, b in edges if a in found} - found:
        found |= more
    return found


def as_shown(name: str) -> str:
    name = name.replace("\r\n", "\n")
    return re.sub(r"[^\n -~\x80-\U0010ffff]", lambda c: f"\\x{ord(c[0]):02X}", name)


def random_walks(random: Random, activities: int) -> list[list[str]]:
    def walk() -> list[str]:
        steps = [min(random.randrange(activities), random.randrange(activities))]
        while random.random() < 0.8:
            steps.append((steps[-1] + random.choice([1, 1, 1, 2, 0, -3])) % activities)
        return [f"s{step}" for step in steps]

    return [walk() for _ in range(200)]


class ProcessMap(DatabaseTest):
    def load(self, traces: list[list[str]]) -> None:
        cases = [number for number, trace in enumerate(traces) for _ in trace]
        self.db.load("log", {"case_id": cases, "activity": [a for t in traces for a in t]})

    def draw(self, output_format: str, max_edges: int = 50) -> str:
        options = f"ts => NULL, format => {literal(output_format)}, max_edges => {max_edges}"
        return self.db.rows(f"SELECT eventmine.process_map('log', {options})")[0][0]

    def assert_connected(self, edges: Edges) -> None:
        nodes = {node for edge in edges for node in edge}
        self.assertEqual(reached("start", list(edges)), nodes)
        self.assertEqual(reached("end", [(b, a) for a, b in edges]), nodes)

    def test_a_map_is_a_connected_part_of_the_graph_within_max_edges(self):
        for seed, activities in enumerate([1, 3, 12, 40, 300]):
            traces = random_walks(Random(seed), activities)
            counts = Counter(pair for t in traces for pair in pairwise(["start", *t, "end"]))
            self.load(traces)
            main_path = mermaid_edges(self.draw("mermaid", 0))
            for max_edges in 0, 5, 20, 50, len(counts):
                with self.subTest(activities=activities, max_edges=max_edges):
                    edges = mermaid_edges(self.draw("mermaid", max_edges))
                    in_dot = dot_edges(self.draw("dot", max_edges))
                    self.assertEqual({e: text.strip(" \\n") for e, text in in_dot.items()}, edges)
                    self.assertEqual(edges, {edge: str(counts[edge]) for edge in edges})
                    self.assert_connected(edges)
                    self.assertLessEqual(main_path.keys(), edges.keys())
                    self.assertLessEqual(len(edges), max(max_edges, len(main_path)))
            self.assertEqual(edges.keys(), counts.keys())

            narrowest = min(counts[edge] for edge in main_path)
            wider = [edge for edge, count in counts.items() if count > narrowest]
            self.assertNotIn("end", reached("start", wider))

    def test_a_small_process_keeps_every_activity_and_its_busiest_edge(self):
        traces = random_walks(Random(7), 14)
        self.load(traces)
        edges = mermaid_edges(self.draw("mermaid"))
        self.assertEqual({a for a, _ in edges}, {"start", *(a for t in traces for a in t)})
        self.assertIn(Counter(p for t in traces for p in pairwise(t)).most_common(1)[0][0], edges)

    def test_a_path_too_long_to_draw_is_cut(self):
        self.load([[f"s{n}" for n in range(5000)]])
        edges = mermaid_edges(self.draw("mermaid", 60))
        self.assert_connected(edges)
        self.assertEqual((len(edges), edges["s58", "end"]), (60, "and so on"))

    def test_names_stay_text_in_dot(self):
        self.load([[*ODD_NAMES, "é" * 20000]])
        picture = ET.fromstring(graphviz(self.draw("dot", 100), "-Tsvg"))
        shown = [
            "\n".join(text.text or "" for text in group.findall(f"{SVG}text")[:-1])
            for group in picture.iter(f"{SVG}g")
            if group.get("class") == "node"
        ]
        wanted = ["start", "end", *map(as_shown, ODD_NAMES), "é" * 200 + "..."]
        self.assertCountEqual(shown, wanted)

    def test_names_stay_text_in_mermaid(self):
        self.load([ODD_NAMES])
        labels = [label for _, label in MERMAID_NODE.findall(self.draw("mermaid", 100))]
        for label, name in zip(labels[2:], ODD_NAMES, strict=True):
            self.assertRegex(label, r"^(#\d+;|<br>|[\w/ -]|[^\0-\x7f])*$")
            self.assertNotIn("direction ", label)
            text = label.removesuffix("<br>1").replace("<br>", "\n")
            self.assertEqual(html.unescape(text.replace("#", "&#")), as_shown(name))
