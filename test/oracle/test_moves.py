"""alignment_cost, fitness and moves, against a plain search and against align."""

import json
import random
from itertools import cycle

from . import nets
from .alignments import AlignmentTest, damaged, random_costs, wide_choices
from .client import call_text, literal, with_workers

ACTIVITIES = "abcdef"
PATH = "SET search_path = eventmine, public;"
LITTLE = "SET eventmine.max_memory = '1MB';"
MOVES = """coalesce((SELECT jsonb_agg(jsonb_build_object('kind', kind, 'activity', activity)
    ORDER BY n) FROM moves({0})), '[]') AS moves"""


def text_of(trace) -> str:
    return json.dumps([{} if activity is None else {"activity": activity} for activity in trace])


def table_of(traces: list) -> str:
    return f"""SELECT case_id, trace::eventmine.trace
        FROM unnest({literal(list(map(text_of, traces)))}) WITH ORDINALITY AS t (trace, case_id)"""


def all_three(arguments: str) -> str:
    return f"alignment_cost({arguments}), fitness({arguments}), {MOVES.format(arguments)}"


def aligning(traces: list, net: dict, costs: dict, is_open: bool) -> str:
    """A query with the rows of align()."""
    arguments = f"trace, {literal(json.dumps(net))}, {literal(json.dumps(costs))}, {is_open}"
    return f"SELECT case_id::text, {all_three(arguments)} FROM ({table_of(traces)}) t"


def with_idle_tokens(net: dict, count: int) -> dict:
    """The same behaviour. The more tokens there are, the sooner the search gives up shortcuts."""
    idle = {f"idle {n}": 1 for n in range(count)}
    return net | {
        "places": [*net["places"], *idle],
        "initial": net["initial"] | idle,
        "final": [final | idle for final in net["final"]],
    }


class AgainstTheOracle(AlignmentTest):
    def check_trials(self, trials: list) -> None:
        queries = []
        for (plain, _, traces, costs), idle in zip(trials, cycle([0, 70, 0, 100, 160])):
            net = with_idle_tokens(plain, idle)
            queries += [aligning(traces, net, costs, is_open) for is_open in (False, True)]
            queries += [
                call_text(function, table_of(traces), json.dumps(net), costs=json.dumps(costs))
                for function in ("align", "deviations")
            ]
        results = iter(self.db.results(queries, PATH))
        for trial in trials:
            closed, opened, aligned, deviations = (next(results) for _ in range(4))
            with self.subTest(net=json.dumps(trial[0]), costs=trial[3]):
                self.check_rows(closed, *trial)
                self.check_rows(opened, *trial, is_open=True)
                self.assertEqual(closed, aligned)
                if not any(None in trace for trace in trial[2]):
                    self.check_deviations(deviations, aligned, trial[3])

    def test_random_trees(self):
        draw = random.Random(1)
        names = [[*ACTIVITIES, *[None] * (n % 3 == 0)] for n in range(100)]
        trees = [nets.random_tree(draw, ACTIVITIES, draw.randint(1, 7)) for _ in names]
        made = self.db.results([call_text("model_from_tree", nets.tree_text(t)) for t in trees])
        trials = []
        for tree, ((net,),), extra in zip(trees, made, names, strict=True):
            runs = [nets.random_run(draw, tree)[: draw.randint(1, 8)] for _ in range(5)]
            traces = [damaged(draw, run, extra) for run in runs]
            costs = random_costs(draw, ACTIVITIES)
            trials.append((net, nets.TreeModel(tree), [[], *traces, traces[0], []], costs))
        self.check_trials(trials)

    def test_random_bounded_nets_with_dead_ends(self):
        draw = random.Random(2)
        trials, with_dead_ends = [], 0
        while len(trials) < 250:
            names = draw.choice(["abc", "abcdefgh", ["a", "b", None]])
            net = nets.random_net(draw, names)
            reachable = nets.NetModel(net).reachable(60) or []
            markings = sorted(map(sorted, reachable))
            if len(markings) > 3:
                net["final"] = [dict(draw.choice(markings)) for _ in range(draw.choice([1, 1, 2]))]
                model = nets.NetModel(net)
                with_dead_ends += not all(map(nets.Unfinished(model).is_final, reachable))
                traces = [draw.choices([*names, "?"], k=draw.randint(0, 6)) for _ in range(6)]
                trials.append((net, model, traces, random_costs(draw, "abc")))
        self.assertGreater(with_dead_ends, 100)
        self.check_trials(trials)


class OneTrace(AlignmentTest):
    def tree(self, tree) -> dict:
        return self.model("model_from_tree", nets.tree_text(tree))

    def test_a_move_has_the_place_and_time_of_its_event(self):
        net = self.tree(("->", "a", "b", "c", "d"))
        trace = """[{"activity": "a", "ts": "2024-01-01T00:00:00Z"}, {},
            {"activity": "c", "started": "2024-01-02T00:00:00Z"},
            {"activity": "d", "started": "2024-01-03T00:00:00Z", "ts": "2024-01-04T00:00:00Z"}]"""
        self.assertEqual(
            self.db.call("moves", trace, json.dumps(net), before="SET TimeZone = 'UTC';"),
            [
                (1, "match", "a", 1, "2024-01-01T00:00:00+00:00"),
                (2, "unexpected", None, 2, None),
                (3, "missing", "b", None, None),
                (4, "match", "c", 3, None),
                (5, "match", "d", 4, "2024-01-04T00:00:00+00:00"),
            ],
        )

    def test_the_same_letters_in_other_names_are_another_variant(self):
        traces = [["ab", "c"], ["a", "bc"], ["ab", "c", "c"], ["ab", "c", "ab"], [""], [None], []]
        rows = self.db.rows(aligning(traces, self.tree(("->", "ab", "c")), {}, False), PATH)
        given = [[m["activity"] for m in row[3] if m["kind"] != "missing"] for row in rows]
        self.assertEqual(given, traces)

    def test_an_open_case_among_many_parallel_loops_takes_no_search(self):
        branches = [("->", f"{n} a", ("*", nets.SILENT, f"{n} b"), f"{n} c") for n in range(60)]
        net = self.tree(("*", ("+", *branches), "again"))
        whole = [f"{n} {step}" for step in "abc" for n in range(60)]
        traces = [whole[:1], whole[:100], whole[20:100], [*whole, "again", "7 a"]]
        before = f"{PATH} SET eventmine.max_memory = '16MB';"
        rows = self.db.rows(aligning(traces, net, {}, True), before)
        self.assertEqual([row[1] for row in rows], [0, 0, 20, 0])

    def test_slips_of_spelling(self):
        net = self.tree(("->", "order", "pay"))
        costs = {"Pay": {"unexpected": 5}}
        error = 'costs names "Pay", but the activity is spelt "pay"'
        self.assert_error(PATH + aligning([["order"]], net, costs, False), error)
        both = aligning([["order", "Pay"]], net, costs | {"pay": {}}, False)
        self.assertEqual(self.db.rows(both, PATH)[0][1], 6)
        for traces, warnings in ([["x"], [], ["order", "Pay"]], 0), ([["Pay"], ["Order"]], 1):
            said = self.db.messages(f"{PATH} {aligning(traces, net, {}, False)};")
            self.assertEqual(said.count("WARNING"), warnings)

    def test_discovery_counts_empty_traces(self):
        for traces, noise, tree in [
            (["ab", ""], 0, "X( tau, ->( 'a', 'b' ) )"),
            (["ab"] * 9 + [""], 0.2, "->( 'a', 'b' )"),
            (["ab"] * 7 + [""] * 3, 0.2, "X( tau, ->( 'a', 'b' ) )"),
            (["", ""], 0.2, "tau"),
        ]:
            self.assertEqual(self.model("discover_tree", table_of(traces), noise=noise), tree)


class Remembering(AlignmentTest):
    @classmethod
    def setUpClass(cls):
        """Model m is a sequence of the first m letters. Case c has the first c % 7 of them."""
        super().setUpClass()
        cls.db.run("""SET search_path = public, eventmine;
            CREATE FUNCTION letters(count int) RETURNS trace LANGUAGE sql AS $$
                SELECT coalesce(trace_agg(chr(96 + n), NULL, n), '[]')
                FROM generate_series(1, count) n $$;
            CREATE TABLE models AS
            SELECT m, model_from_tree(format('->( %s )', string_agg(
                quote_literal(CASE WHEN n <= 26 THEN chr(96 + n) ELSE md5(n::text) END),
                ', ' ORDER BY n))) AS model
            FROM unnest('{2,5,20,150}'::int[]) m, generate_series(1, m) n GROUP BY m;
            CREATE TABLE cases AS
            SELECT c, letters(c % 7) AS trace, m, model
            FROM generate_series(1, 70) c, models ORDER BY c, m;""")

    def work_done(self, script: str) -> tuple[int, int]:
        said = self.db.messages(f"{PATH} SET client_min_messages = debug2; {script};")
        return said.count("DEBUG:  read a model"), said.count("DEBUG:  aligned a variant")

    def test_each_model_is_read_once_and_each_variant_aligned_once(self):
        """The models are stored plain, compressed, and out of line with a copy for each row."""
        one = literal(self.db.run("SELECT model FROM models WHERE m = 5"))
        for model, models in (one, 1), ("(SELECT model FROM models WHERE m = 5)", 1), ("model", 4):
            query = f"SELECT {all_three(f'trace, {model}')} FROM cases"
            self.assertEqual(self.work_done(query), (models, models * 7))
        query = "SELECT fitness(trace, model, open => c > 35) FROM cases"
        self.assertEqual(self.work_done(query), (4, 4 * 7 * 2))

    def test_arguments_that_change_from_row_to_row(self):
        costs = "jsonb_build_object('a', jsonb_build_object('missing', c))"
        query = f"""SELECT c, m, alignment_cost(trace, model, {costs}, c % 2 = 0),
            alignment_cost(trace, model) AS plain FROM cases ORDER BY 1, 2"""
        wanted = [
            (
                c,
                m,
                abs(m - c % 7) + (c - 1) * (c % 7 == 0) if c % 2 else max(c % 7 - m, 0),
                abs(m - c % 7),
            )
            for c in range(1, 71)
            for m in (2, 5, 20, 150)
        ]
        workers = f"{with_workers(2)} SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0;"
        for before in "", LITTLE, workers:
            self.assert_rows(self.db.rows(query, PATH + before), wanted)

    def test_more_variants_and_names_than_memory_holds_are_forgotten(self):
        query = """SELECT sum(alignment_cost(
                format('[{"activity": "a"}, {"activity": "%s"}]', repeat(n::text, 40))::trace,
                model_from_tree($$->( 'a', 'b' )$$)))
            FROM generate_series(1, 10000) n"""
        self.assertEqual(self.db.rows(query, PATH + LITTLE), [(20000,)])
        self.assertGreater(self.work_done(LITTLE + query)[0], 5)

    def test_what_a_hard_search_leaves_does_not_push_out_its_answer(self):
        net = self.model("model_from_tree", nets.tree_text(wide_choices(11)))
        query = aligning(["a" * 12, "a"] * 3, net, {}, False)
        self.assertEqual(self.work_done(f"SET eventmine.max_memory = '4MB'; {query}"), (1, 2))

    def test_a_loop_whose_arguments_change_and_whose_errors_are_caught(self):
        """One call in the function meets a bad model, a lack of memory and a cancel."""
        hard = json.dumps(self.model("model_from_tree", nets.tree_text(wide_choices(40))))
        script = f"""{PATH}
            CREATE FUNCTION pg_temp.cost(t trace, model jsonb) RETURNS text LANGUAGE plpgsql AS $$
            BEGIN
                RETURN alignment_cost(t, model);
            EXCEPTION WHEN query_canceled OR OTHERS THEN RETURN SQLSTATE;
            END $$;
            PREPARE hard AS SELECT pg_temp.cost('{text_of("a" * 41)}', '{hard}');
            PREPARE others AS SELECT count(*) FROM cases
                WHERE pg_temp.cost(trace, CASE WHEN c % 20 > 0 THEN model ELSE '{{}}' END)
                    = CASE WHEN c % 20 > 0 THEN abs(m - c % 7)::text ELSE '22023' END;
            PREPARE first AS SELECT pg_temp.cost('[]', '{hard}');
            BEGIN;
            EXECUTE first;
            SET statement_timeout = '300ms'; EXECUTE hard; RESET statement_timeout;
            EXECUTE first;
            SET eventmine.max_memory = '4MB'; EXECUTE hard;
            EXECUTE first;
            EXECUTE others;
            COMMIT;"""
        self.assertEqual(self.db.run(script).split(), ["40", "57014", "40", "53400", "40", "280"])

    def test_a_table_of_cases_is_given_to_workers(self):
        plan = self.db.run(f"""{PATH} {with_workers(2)}
            CREATE TABLE public.many AS SELECT trace FROM cases, generate_series(1, 100);
            ANALYZE many;
            EXPLAIN SELECT avg(fitness(trace, model_from_tree('tau'))) FROM many;""")
        self.assertIn("Partial Aggregate", plan)
