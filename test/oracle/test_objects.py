"""The functions on a source of links, against their definitions in links.py."""

import json
import xml.etree.ElementTree as ET
from collections import Counter, defaultdict
from datetime import UTC, datetime
from itertools import pairwise
from random import Random

from . import links as oracle
from . import test_engine
from . import test_process_map as maps
from .client import call_text, slowed, with_workers
from .cpu import within_cpu_seconds
from .links import Link
from .shared_database import SharedDatabaseTest

SHOWN = {
    "object_activities": "*",
    "object_relations": "*",
    "object_dfg": """object_type, from_activity, to_activity, event_pairs, objects, frequency,
        extract(epoch FROM mean_duration) mean, extract(epoch FROM median_duration) median""",
    "object_traces": """object_type, object_id,
        (SELECT json_agg(json_build_array(activity, extract(epoch FROM ts)::int))
         FROM eventmine.trace_events(trace))""",
}
FUNCTIONS = (*SHOWN, "object_map")
TYPES = ("order", "Order", "item", "", "é", None)
JOINED = "SELECT t.* FROM t JOIN (VALUES (1), (2)) v (n) ON n = 1"


def random_links(random: Random, events: int, most_objects: int = 4) -> list[Link]:
    """Full of ties and repeats, with ids that the types share. An event's rows may lie apart."""
    links = []
    pool = max(events // random.choice([1, 10]), 2 * most_objects)
    for number in range(events):
        event = f"e{number}", random.choice([*"abc", "", None]), random.randrange(events // 4 + 1)
        for kind in random.sample(TYPES, random.randint(1, 3)):
            first = random.randrange(pool)
            for _ in range(random.randint(1, random.choice([1, 4, most_objects]))):
                name = first + random.randrange(most_objects)
                spelling = "{}" if name % 5 else "{:0300}" if name % 50 == 0 else "object no. {:09}"
                links.append(Link(*event, kind, spelling.format(name)))
        if random.random() < 0.1:
            links.insert(-1, Link(*event, "item", random.choice([None, "", " \t"])))
    for _ in range(random.choice([0, len(links) // 10, len(links)])):
        a, b = random.randrange(len(links)), random.randrange(len(links))
        links[a], links[b] = links[b], links[a]
    return links


def rounded(rows: list[tuple]) -> list[tuple]:
    """A mean is within a microsecond."""
    return [tuple(round(v + 1e-5, 2) if isinstance(v, float) else v for v in row) for row in rows]


class LinksTest(SharedDatabaseTest):
    def load(self, links: list[Link], ts_type: str = "timestamptz") -> None:
        columns = {name: [getattr(link, name) for link in links] for name in Link._fields}
        columns["ts"] = [datetime.fromtimestamp(s, UTC).isoformat() for s in columns["seconds"]]
        self.db.load("t", columns, {"ts": ts_type, "seconds": "int"})

    def assert_right(self, links, source="t", functions=SHOWN, before="", **named) -> None:
        for function in functions:
            query = call_text(function, source, **named).replace("*", SHOWN[function], 1)
            with self.subTest(function, source=source, before=before):
                self.assert_rows(
                    rounded(self.db.rows(query, before)), rounded(getattr(oracle, function)(links))
                )

    def assert_refused(self, error, source="t", functions=("object_dfg",), **named) -> None:
        for function in functions:
            self.assert_error(call_text(function, source, **named), error)


class Definitions(LinksTest):
    def test_random_links(self):
        for seed in range(16):
            links = random_links(Random(seed), [1, 6, 40, 250][seed % 4])
            self.load(links, "text" if seed % 3 == 0 else "timestamptz")
            self.assert_right(links, before=with_workers(2) if seed % 5 == 0 else "")

    def test_events_of_hundreds_of_objects(self):
        for seed in range(4):
            random = Random(seed)
            links = random_links(random, 12, most_objects=200)
            links += [
                link._replace(event_id=f"small {link.event_id}")
                for link in random_links(random, 200)
            ]
            self.load(links)
            self.assert_right(links, before=with_workers(seed % 2))
            self.assert_right(links, functions=["object_relations"], before=test_engine.LITTLE)

    def test_no_links(self):
        self.load([])
        self.assert_right([])
        for form, opening in ("dot", "digraph"), ("mermaid", "flowchart"):
            ((text,),) = self.db.call("object_map", "t", format=form)
            self.assertRegex(text, f"(?s)^{opening}.*0 of 0 activities")
        maps.graphviz(self.db.call("object_map", "t")[0][0], "-Tplain")

    def test_roles_may_be_paths_numbers_or_null(self):
        links = random_links(Random(1), 60)
        self.load(links)
        source = "SELECT to_jsonb(t) AS doc, substr(event_id, 2)::int AS number FROM t"
        paths = {role: f"doc.{role}" for role in ("object_id", "object_type")}
        self.assert_right(links, source, ["object_relations"], event_id="number", **paths)
        paths |= {"activity": "doc.activity", "ts": "doc.ts"}
        self.assert_right(links, source, ["object_dfg"], event_id="doc.event_id", **paths)
        self.assert_right([link._replace(object_type=None) for link in links], object_type=None)
        apart = [link._replace(event_id=str(n)) for n, link in enumerate(links)]
        self.assert_right(apart, event_id=None)

    def test_a_link_that_repeats_has_its_earliest_place(self):
        links = random_links(Random(2), 60)
        self.load(links)
        self.db.run("ALTER TABLE t ADD id serial")
        self.assert_right(links[::-1], "SELECT * FROM t ORDER BY id DESC", ["object_dfg"])
        named = "SELECT *, 'n' || 1000000 - id AS name FROM t"
        self.assert_right(links[::-1], named, ["object_dfg"], order_by=["ts", "name"])

    def test_rows_with_no_object_are_counted_once(self):
        self.load([Link("e", "a", 0, "item", name) for name in ("1", None, "", "\u00a0", "1")])
        for function in FUNCTIONS:
            said = self.db.messages(f"SET client_min_messages = notice; {call_text(function, 't')}")
            self.assertEqual(said.count("WARNING:  3 of 5 rows have no object"), 1, said)

    def test_numbers_order_events_and_give_no_waits(self):
        links = random_links(Random(3), 40)
        self.load(links)
        wanted = [(*row[:6], None, None) for row in oracle.object_dfg(links)]
        self.assert_rows(self.db.call("object_dfg", "t", ts="seconds"), wanted)

    def test_thousands_of_two_types_in_one_event(self):
        """Each item is in two events with all the orders, and in one with an order of its own."""
        self.db.run("""
            CREATE TABLE wide AS
            SELECT event_id, object_type, n AS object_id
            FROM generate_series(1, 30000) n, unnest('{item,order}'::text[]) object_type,
                 unnest(ARRAY[-1, -2 - n % 2, n]) event_id
            UNION ALL VALUES (7, 'order', 0)""")
        with within_cpu_seconds(self.db, 5):
            rows = self.db.call("object_relations", "wide")
        self.assertEqual(rows, [("item", "order", 30001, 30000, "n:m")])


class Faults(LinksTest):
    ordered = ("object_dfg", "object_map", "object_traces")
    first = Link("e-47", "pack", 0, "item", "1")

    def test_an_event_has_one_activity_and_one_time(self):
        functions = (*self.ordered, "object_activities")
        between = self.first._replace(event_id="other")
        for change, error in [
            ({"activity": "send"}, 'activities, "pack" and "send"'),
            ({"activity": None, "object_type": "van"}, 'activities, "pack" and NULL'),
            ({"seconds": 1}, r'times, "1970-01-01 00:00:00\+00" and "1970-01-01 00:00:01\+00"'),
        ]:
            for rows in [], [between]:
                self.load([self.first, *rows, self.first._replace(**change)])
                place = f"rows 1 and {len(rows) + 2} "
                self.assert_refused(f'(?s)event "e-47" has two {error}.*{place}', "t", functions)
        self.assert_refused('two times, "0" and "1"', ts="seconds", order_by=["activity"])

    def test_one_time_may_have_two_spellings(self):
        source = """SELECT 1 AS event_id, 'a' AS activity, 'item' AS object_type, *
            FROM (VALUES (1, '2024-01-01T01:00+01:00'), (2, '{}')) v (object_id, ts)"""
        same = self.db.call("object_activities", source.format("2024-01-01 00:00:00Z"))
        self.assertEqual(same, [("a", "item", 1, 2, 2, 2, 2)])
        self.assert_refused("two times", source.format("2024-01-01 00:00:00.0000001Z"))

    def test_a_link_needs_an_event(self):
        self.load([self.first._replace(event_id=name) for name in ("e", None, " ", None)])
        self.assert_refused('(?s)3 links have no event in "event_id".*row 2 ', "t", FUNCTIONS)

    def test_a_missing_time_is_refused_where_it_would_order(self):
        self.load([self.first])
        source = "SELECT event_id, activity, object_type, object_id, NULL::date AS ts FROM t"
        self.assert_refused('1 event has no time in "ts"', source, self.ordered)
        self.assert_right([self.first], source, ["object_activities"])

    def test_a_tie_is_refused_if_it_could_change_the_result(self):
        second = self.first._replace(event_id="e-48")
        links = [self.first, second._replace(activity="send")]
        self.load(links)
        self.assert_refused('of object "1" of type "item" tie', JOINED, self.ordered)
        self.assert_right(links, JOINED, ["object_activities", "object_relations"])

        # Events that are alike differ only in the pairs that other objects share.
        self.load([self.first, second])
        self.assert_right([self.first, second], JOINED)
        self.load([self.first, second, second._replace(object_id="2")])
        self.assert_refused("tie, and nothing says which came first", JOINED)
        self.db.call("object_map", JOINED)


class Engine(LinksTest, test_engine.EngineTest):
    def test_workers_and_files_change_no_row_and_no_error(self):
        links = random_links(Random(4), 3500)
        self.load(links)
        self.assert_right(links, slowed("t"), before=with_workers(2) + test_engine.LITTLE)
        for function in FUNCTIONS:
            self.assert_always_same(call_text(function, slowed("t")))
        self.assert_always_same(call_text("object_dfg", "SELECT * FROM t LIMIT 1e9"))
        self.db.run("INSERT INTO t SELECT 'e' || n, 'z', 0, 'x', 'x' FROM generate_series(9, 99) n")
        self.assert_always_refused(call_text("object_dfg", slowed("t")), 'event "e9" has two')

    def test_objects_of_thousands_of_events_fit_in_the_least_memory(self):
        source = """SELECT n / 2 AS event_id, hashint4(n / 2) % 6 AS activity, 1 AS object_type,
            to_timestamp(n / 2) AS ts, n / 2 AS seq, 'Product number ' || n % 15 AS object_id
            FROM generate_series(0, 59999) n"""
        for workers in 0, 2:
            settings = with_workers(workers) + test_engine.LITTLE
            rows = self.db.call("object_dfg", source, before=settings)
            self.assertEqual(sum(row[5] for row in rows), 60000 - 15)

    def test_many_objects_take_one_step(self):
        source = """SELECT n / 100 * 2 + ts AS event_id, ts AS activity, ts, 1 AS object_type,
            n AS object_id FROM generate_series(0, 29999) n, generate_series(0, 1) ts"""
        rows = self.db.call("object_dfg", source, before=test_engine.LITTLE)
        self.assertEqual(rows, [("1", "0", "1", 300, 30000, 30000, None, None)])


class Maps(LinksTest):
    def draw(self, **named) -> tuple[dict, dict]:
        """Each activity's count, and each type's edges. Mermaid must have the same."""
        ((dot,),) = self.db.call("object_map", "t", **named)
        graph = json.loads(maps.graphviz(dot, "-Tdot_json", "-Kosage"))
        nodes = {node["_gvid"]: node for node in graph["objects"]}
        labels = {node["name"]: node["label"].split("\\n") for node in nodes.values()}
        starts = [node for node in nodes.values() if node["name"].startswith("start")]
        types = {node["fillcolor"]: labels[node["name"]][0] for node in starts}
        self.assertEqual(len(types), len(starts), "two types have one colour")
        edges, listed = defaultdict(dict), []
        for edge in graph["edges"]:
            ends = [nodes[edge[end]]["name"] for end in ("tail", "head")]
            a, b = ends[::-1] if edge.get("dir") == "back" else ends
            kind, label = types[edge["color"]], edge["label"].replace("\\n", "").strip()
            for terminal in {a, b} - {n for n in ends if n[0] == "a"}:
                self.assertEqual(labels[terminal][0], kind)
            edges[kind][labels[a][a[0] != "a"], labels[b][b[0] != "a"]] = label
            listed.append((a, label, b))
        ((mermaid,),) = self.db.call("object_map", "t", format="mermaid", **named)
        self.assertCountEqual(maps.MERMAID_EDGE.findall(mermaid), listed)
        return {label[0]: int(label[1]) for n, label in labels.items() if n[0] == "a"}, edges

    def test_every_edge_is_true_and_lies_on_a_path_of_its_type(self):
        for seed in range(3):
            links = [
                link._replace(activity=f"x{link.activity}", object_type=f"t{link.object_type}")
                for link in random_links(Random(seed), 60)
            ]
            wanted = defaultdict(Counter)
            for (kind, _), life in oracle.lives(links).items():
                wanted[kind].update(pairwise(["start", *(link.activity for link in life), "end"]))
            events = Counter(a for _, a in {link[:2] for link in oracle.distinct(links)})
            self.load(links)
            for max_edges in 0, 50, 1000:
                counts, edges = self.draw(max_edges=max_edges)
                self.assertLessEqual(counts.items(), events.items())
                self.assertCountEqual(edges, wanted)
                for kind, shown in edges.items():
                    self.assertEqual(shown, {ends: str(wanted[kind][ends]) for ends in shown})
                    nodes = {name for ends in shown for name in ends}
                    self.assertEqual(maps.reached("start", list(shown)), nodes)
                    self.assertEqual(maps.reached("end", [(b, a) for a, b in shown]), nodes)
                if max_edges == 50:
                    self.assertIn(sum(map(len, edges.values())), range(45, 51))
            self.assertEqual(sum(map(len, edges.values())), sum(map(len, wanted.values())))

    def test_a_type_that_goes_round_leaves_the_room_to_one_with_a_process(self):
        random, links = Random(0), []
        for order in range(200):
            for step, activity in enumerate("abcdef" if order % 10 else "abxyef"):
                event = f"{order}.{step}", activity, 100 * order + step * random.randrange(400, 450)
                links += [Link(*event, "order", str(order)), Link(*event, "clerk", str(order % 2))]
        self.load(links)
        self.assertEqual(len(self.draw(max_edges=20)[1]["order"]), 10)

    def test_a_long_path_is_cut_and_many_types_differ(self):
        links = [Link(str(n), f"s{n}", n, "long", "1") for n in range(70)]
        self.load(links + [links[0]._replace(object_type=f"t{n}") for n in range(30)])
        self.assertEqual(Counter(self.draw()[1]["long"].values()), {"1": 49, "and so on": 1})
        self.assertEqual(Counter(self.draw(max_edges=200)[1]["long"].values()), {"1": 71})
        many = "SELECT 1 AS event_id, 1 AS object_id, generate_series(1, 5001) AS object_type"
        self.assert_refused("more than 10000 edges", many, ["object_map"], activity=None, ts=None)

    def test_names_stay_text(self):
        names = [*maps.ODD_NAMES, "</font>", "]]>", "\\E \\T \\H \\L"]
        self.load([Link(f"e{name}", name, 0, name, "1") for name in [*names, ""]])
        svg = ET.fromstring(maps.graphviz(self.db.call("object_map", "t")[0][0], "-Tsvg"))
        texts = Counter(text.text.strip("\u00a0 ") for text in svg.iter(f"{maps.SVG}text"))
        lines = Counter(line for name in names for line in maps.as_shown(name).split("\n"))

        # A name is on an activity, a start, an end and the legend.
        for line in lines.keys() - {"start", "end"}:
            self.assertEqual(texts[line], 4 * lines[line], line)
        ((mermaid,),) = self.db.call("object_map", "t", format="mermaid")
        self.assertEqual(len(maps.MERMAID_NODE.findall(mermaid)), 4 * (len(names) + 1))
