"""align and deviations, against a plain search over each model's own definition."""

import json
import random
from collections import Counter

from . import nets
from .alignments import AlignmentTest, damaged, random_costs, source_of, wide_choices
from .client import call_text
from .cpu import within_cpu_seconds

ACTIVITIES = "abcdef"


class Align(AlignmentTest):
    def test_random_trees(self):
        draw = random.Random(1)
        trees = [nets.random_tree(draw, ACTIVITIES, draw.randint(1, 7)) for _ in range(150)]
        made = self.db.results([call_text("model_from_tree", nets.tree_text(t)) for t in trees])
        trials = []
        for tree, ((net,),) in zip(trees, made, strict=True):
            traces = [damaged(draw, nets.random_run(draw, tree)[:8], ACTIVITIES) for _ in range(5)]
            costs = random_costs(draw, ACTIVITIES)
            trials.append((net, nets.TreeModel(tree), traces + traces[:1], costs))
        self.check_alignments(trials)

    def test_random_bounded_nets(self):
        draw = random.Random(2)
        trials = []
        while len(trials) < 300:
            net = nets.random_net(draw, "abc")
            markings = sorted(map(sorted, nets.NetModel(net).reachable(60) or []))
            if len(markings) > 3:
                net["final"] = [dict(draw.choice(markings)) for _ in range(draw.choice([1, 1, 2]))]
                traces = [draw.choices("abc?", k=draw.randint(1, 6)) for _ in range(4)]
                trials.append((net, nets.NetModel(net), traces, random_costs(draw, "abc")))
        self.check_alignments(trials)

    def test_nets_that_are_unbounded_or_cannot_end_are_refused(self):
        draw = random.Random(3)
        drawn = [nets.random_net(draw, "abc") for _ in range(200)]
        verdicts = self.db.results(
            [call_text("model_map", json.dumps(drawn[0]))]
            + [f"SELECT pg_temp.verdict($m${json.dumps(net)}$m$)" for net in drawn],
            before="""CREATE FUNCTION pg_temp.verdict(model jsonb) RETURNS text LANGUAGE plpgsql AS
                $$ BEGIN
                    PERFORM eventmine.align('SELECT 1 AS case_id, 2 AS activity, 3 AS ts', model);
                    RETURN 'aligned';
                EXCEPTION WHEN invalid_parameter_value THEN RETURN split_part(SQLERRM, ':', 1);
                END $$;""",
        )[1:]
        wanted = []
        for model in map(nets.NetModel, drawn):
            markings = model.reachable(300)
            if markings is None:
                wanted.append("the model is unbounded")
            else:
                ends = markings & model.finals
                wanted.append("aligned" if ends else "the model cannot reach its end")
        self.assertEqual(len(set(wanted)), 3)
        self.assert_rows([rows[0][0] for rows in verdicts], wanted)

    def test_branches_that_are_alike_or_nearly_so(self):
        """Half the nets have an arc or a token more, so that a branch may only look like a twin."""
        draw = random.Random(5)
        trees = []
        for _ in range(120):
            branch = (
                "->",
                *draw.choices(["a", "b", ("X", nets.SILENT, "a")], k=draw.randint(1, 2)),
            )
            twins = ("+", branch, draw.choice([branch, "a", ("X", "a", "b")]), branch)
            trees.append(draw.choice([twins, ("*", twins, "c"), ("+", twins, "b")]))
        made = self.db.results([call_text("model_from_tree", nets.tree_text(t)) for t in trees])
        trials = []
        for number, ((net,),) in enumerate(made):
            bags = [t[side] for t in net["transitions"] for side in ("consumes", "produces")]
            if number % 2:
                bag = draw.choice([*bags, net["initial"], net["initial"]])
                place = draw.choice([*bag, draw.choice(net["places"])])
                bag[place] = bag.get(place, 0) + 1
            if markings := sorted(map(sorted, nets.NetModel(net).reachable(80) or [])):
                if number % 2:
                    net["final"] = [dict(draw.choice(markings))]
                traces = [draw.choices("aabc", k=draw.randint(1, 7)) for _ in range(2)]
                trials.append((net, nets.NetModel(net), traces, random_costs(draw, "abc")))
        self.assertGreater(len(trials), 90)
        self.check_alignments(trials)

    def test_branches_that_get_other_tokens_are_not_alike(self):
        """Each word is a transition: its activity, its inputs and its outputs."""
        twins = "a:p:q b:q:r a:x:y b:y:z"
        for others, trace in [
            ("c:s:pxx c:rzz:e", "cabababc"),
            ("c:s:px c:rz:e d:s:qz", "dbc"),
        ]:
            words = [word.split(":") for word in f"{twins} {others}".split()]
            transitions = [
                {"id": str(n), "activity": a, "consumes": Counter(old), "produces": Counter(new)}
                for n, (a, old, new) in enumerate(words)
            ]
            net = {"version": 1, "places": list("spqrxyze"), "transitions": transitions}
            net |= {"initial": {"s": 1}, "final": [{"e": 1}]}
            self.assertEqual(self.costs(net, [trace]), [0], others)

    def test_many_branches_that_are_alike_take_little_memory(self):
        little = "SET eventmine.max_memory = '8MB';"
        for tree, trace, cost in [
            (("+", *"a" * 200), "a" * 201, 1),
            (("*", ("+", *[("->", "a", "b")] * 40), "again"), "ba" * 40, 2),
            (("+", *[("->", *"abcd")] * 40), "d" * 40 + "abc" * 40, 80),
        ]:
            net = json.dumps(self.model("model_from_tree", nets.tree_text(tree)))
            rows = self.db.call("align", source_of([trace]), net, before=little)
            self.assertEqual(rows[0][1], cost)

    def test_many_parallel_steps_take_no_search(self):
        """The net has 4^60 markings. Its loop makes it more than an order of steps."""
        steps = [[f"{step} {phase}" for phase in range(3)] for step in range(60)]
        tree = ("->", ("+", *(("->", *s) for s in steps)), ("*", nets.SILENT, "again"))
        net = self.model("model_from_tree", nets.tree_text(tree))
        whole = [step[phase] for phase in range(3) for step in steps]
        before = "SET eventmine.max_memory = '8MB';"
        traces = [whole, whole[:70], whole[::-1], whole + whole]
        rows = self.db.call("align", source_of(traces), json.dumps(net), before=before)
        self.assertEqual([row[1] for row in rows], [0, 110, 60 * 4, 180])

    def test_faults_show_among_many_parallel_branches(self):
        branches = [("->", *(f"{n} {step}" for step in range(6))) for n in range(40)]
        for n in range(0, 40, 5):
            branches[n] = ("->", branches[n], ("*", f"check {n}", f"again {n}"))
        tree = ("->", ("+", *branches), ("*", "pay", "retry"), "close")
        for leaking, error in [
            ("again 20", "unbounded"),
            ("retry", "unbounded"),
            ("close", "its end"),
        ]:
            net = self.model("model_from_tree", nets.tree_text(tree))
            net["places"].append("pile")
            (transition,) = (t for t in net["transitions"] if t.get("activity") == leaking)
            transition["produces"]["pile"] = 1
            aligning = call_text("align", source_of([["pay"]]), json.dumps(net))
            self.assert_error(aligning, error)

    def test_a_wide_choice_in_a_loop_takes_little_memory(self):
        net = self.model(
            "model_from_tree", nets.tree_text(("*", ("X", *map(str, range(2000))), ""))
        )
        source = """SELECT 1 AS case_id, n AS ts, n % 500 AS activity
            FROM generate_series(1, 20000) n"""
        before = "SET eventmine.max_memory = '32MB';"
        rows = self.db.call("deviations", source, json.dumps(net), before=before)
        self.assertEqual(rows, [("missing", "", 1, 19999, 19999)])

    def test_many_splits_between_the_same_places(self):
        arcs = {"consumes": {"p": 1}, "produces": {"q": 1, "r": 1}}
        transitions = [{"id": str(n), "activity": str(n), **arcs} for n in range(60000)]
        ends = {"initial": arcs["consumes"], "final": [arcs["produces"]]}
        net = json.dumps({"version": 1, "places": list("pqr"), "transitions": transitions, **ends})
        with within_cpu_seconds(self.db, 7):
            rows = self.db.call("align", source_of([["7"], ["x"]]), net)
        self.assertEqual([row[1] for row in rows], [0, 2])

    def test_a_case_aligns_the_same_whatever_else_is_there(self):
        draw = random.Random(4)
        tree = (
            "*",
            (
                "+",
                *(
                    ("*", a, ("X", nets.SILENT, b))
                    for a, b in zip("abcdefgh", "ijklmnop", strict=True)
                ),
            ),
            "q",
        )
        net = json.dumps(self.model("model_from_tree", nets.tree_text(tree)))
        traces = [draw.choices("abcdefghijklmnopq", k=9) for _ in range(300)]
        together = self.db.call("align", source_of(traces), net)
        little = "SET eventmine.max_memory = '2MB';"
        backwards = self.db.call("align", source_of(traces[::-1]), net, before=little)
        self.assert_rows([row[1:] for row in backwards[::-1]], [row[1:] for row in together])

    def test_the_moves_are_the_jsonb_that_their_text_gives(self):
        names = ["x" * length for length in range(1, 100)] + ['"\\\n', "é𝛼", "", None]
        net = json.dumps(self.model("model_from_tree", nets.tree_text(("->", *names[::2]))))
        aligned = call_text("align", source_of([names]), net)
        self.assertEqual(
            self.db.rows(f"""SELECT ROW(moves)::record *= ROW(moves::text::jsonb)::record,
                moves -> -1 AS last FROM ({aligned}) a"""),
            [(True, {"kind": "match", "activity": None})],
        )

    def test_moves_that_do_not_all_fit_in_memory_are_built_again(self):
        """Each of 300 variants has two cases, and all their moves together take 12MB."""
        net = json.dumps(self.model("model_from_tree", f"*( '{'x' * 2000}', tau )"))
        source = """SELECT c AS case_id, n AS ts,
            CASE WHEN n = 1 THEN (c % 300)::text ELSE repeat('x', 2000) END AS activity
            FROM generate_series(1, 600) c, generate_series(1, 21) n"""
        rows = self.db.rows(
            f"""SELECT case_id::int, moves -> 0 ->> 'activity' AS first, jsonb_array_length(moves)
            FROM ({call_text("align", source, net)}) a ORDER BY 1""",
            "SET eventmine.max_memory = '8MB';",
        )
        self.assert_rows(rows, [(case, str(case % 300), 21) for case in range(1, 601)])

    def test_a_long_case(self):
        net = self.model("model_from_tree", "*( ->( 'a', +( 'b', 'c' ) ), tau )")
        source = """SELECT 1 AS case_id, n AS ts, chr(97 + n % 3) AS activity
            FROM generate_series(0, 299999) n WHERE n % 3000 <> 1"""
        deviations = self.db.call("deviations", source, json.dumps(net))
        self.assertEqual(deviations, [("missing", "b", 1, 100, 100)])

    def test_a_search_stops_at_max_memory(self):
        net = json.dumps(self.model("model_from_tree", nets.tree_text(wide_choices(40))))
        aligning = call_text("align", source_of(["a" * 41]), net)
        error = "(?s)max_memory.*far from the model.*a variant of 41 events"
        self.assert_error(f"SET eventmine.max_memory = '4MB'; {aligning}", error)
