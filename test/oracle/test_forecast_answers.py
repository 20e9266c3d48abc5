"""The answers of stored forecasts, against their documented meaning."""

import copy
import json
from random import Random
from statistics import fmean

from .client import SqlError, literal, with_workers
from .cpu import within_cpu_seconds
from .forecasts import END, Forecast, random_forecast
from .trace_values import NAMES, PATH, Event, TraceTest, micros, random_trace

STORED = "(SELECT forecast FROM model)"
QUALITY = f"""
    SELECT prefixes, next_accuracy, baseline_accuracy, {micros("remaining_error")} AS error,
           {micros("baseline_error")} AS baseline, coverage
    FROM forecast_quality('t', {STORED})"""
SMALL = {
    "version": 1,
    "cases": 2,
    "events": 3,
    "start": {"next": [[1, 2]], "trees": []},
    "unseen": {"next": [[0, 2], [2, 1]], "trees": []},
    "activities": [
        {"activity": "a", "next": [[0, 1], [2, 1]], "trees": [], "states": ["state", 1]},
        {"activity": "b", "next": [[0, 1]], "trees": [], "states": ["state", 2]},
    ],
    "chain": [[[0, 1], [2, 1]], [[0, 1]]],
}
TIME = {"baseline": 0, "unit": 1, "remaining": [0] * 15, "trees": []}


def changed(stored: dict, path: tuple, value: object) -> dict:
    parent = result = copy.deepcopy(stored)
    for key in path[:-1]:
        parent = parent[key]
    parent[path[-1]] = value
    return result


def quality(forecast: Forecast, traces: list[list[Event]]) -> list:
    steps, times = [], []
    for trace in traces:
        latest = max((event.end for event in trace if event.end is not None), default=None)
        for length in range(1, len(trace) + 1):
            prefix = trace[:length]
            context, given = forecast.context(prefix), forecast.steps(prefix)
            came = forecast.numbers.get(trace[length].activity) if trace[length:] else END
            likeliest = min(given, key=lambda step: (-round(given[step], 12), step))
            steps.append((likeliest == came, context["next"][0][0] == came))
            if "time" in context and prefix[-1].end is not None:
                left = latest - prefix[-1].end
                low, middle, high = (forecast.remaining(prefix, q) for q in (0.1, 0.5, 0.9))
                baseline = context["time"]["baseline"]
                times.append((abs(middle - left), abs(baseline - left), low <= left <= high))
    means = [fmean(column) for rows in (steps, times) for column in zip(*rows, strict=True)]
    return [len(steps), *means, None, None, None][:6]


class ForecastAnswers(TraceTest):
    def store(self, stored: dict) -> None:
        self.db.load("model", {"forecast": [json.dumps(stored)]}, {"forecast": "jsonb"})

    def random_cases(self):
        """Each of the forecast and the traces has activities that the other lacks."""
        for seed in range(8):
            draw = Random(seed)
            more = [f"step {n}" for n in range(14 * (seed % 2))]
            stored = random_forecast(draw, draw.sample(NAMES, 1 + seed % 7) + more, seed != 5)
            names = [one["activity"] for one in stored["activities"]][:6] * 3 + NAMES[:4]
            traces = [random_trace(draw, names, untimed=seed % 3 / 5) for _ in range(40)]
            self.store(stored)
            self.load_traces(traces)
            yield draw, Forecast(stored), traces, names

    def column(self, expression: str) -> list:
        return [value for (value,) in self.db.rows(f"SELECT {expression} FROM t ORDER BY n", PATH)]

    def test_next_activities(self):
        listed = f"""(SELECT json_agg(json_build_array(activity, ends, probability))
                      FROM next_activities(trace, {STORED}))"""
        for _, forecast, traces, _ in self.random_cases():
            for trace, rows in zip(traces, self.column(listed), strict=True):
                got = {END if ends else forecast.numbers[name]: p for name, ends, p in rows}
                wanted = forecast.steps(trace)
                self.assertCountEqual(got, wanted)
                self.assertEqual(list(got), sorted(got, key=lambda step: (-got[step], step)))
                self.assertTrue(all(name is None for name, ends, _ in rows if ends))
                for step, probability in wanted.items():
                    self.assertAlmostEqual(got[step], probability, 12)

    def test_remaining_time(self):
        for draw, forecast, traces, _ in self.random_cases():
            for quantile in 0, 0.1, 0.5, 0.999, 1, draw.random():
                got = self.column(micros(f"remaining_time(trace, {STORED}, {quantile})"))
                self.assert_rows(got, [forecast.remaining(trace, quantile) for trace in traces])

    def test_chance_of(self):
        for draw, forecast, traces, names in self.random_cases():
            for length in 0, 1, 2, 3:
                wanted = draw.choices(names, k=length)
                got = self.column(f"chance_of(trace, {STORED}, {literal(wanted)})")
                for trace, chance in zip(traces[:8], got, strict=False):
                    self.assertAlmostEqual(chance, forecast.chance(trace, wanted), 7)
                if length == 1 and wanted[0] is not None:
                    self.assertEqual(
                        self.column(f"chance_of(trace, {STORED}, {literal(wanted[0])})"), got
                    )

    def test_forecast_quality(self):
        for _, forecast, traces, _ in self.random_cases():
            (got,) = self.db.rows(QUALITY, PATH)
            for ours, theirs, slack in zip(
                got, quality(forecast, traces), [0, 1e-12, 1e-12, 2, 2, 1e-12], strict=True
            ):
                self.assertAlmostEqual(ours, theirs, delta=slack)
            self.assertEqual(self.db.rows(QUALITY, PATH + with_workers(2)), [got])

    def test_a_source_of_no_events_has_no_quality(self):
        self.store(SMALL)
        self.load_traces([[]])
        self.assertEqual(self.db.rows(QUALITY, PATH), [(0, None, None, None, None, None)])

    def chance_in(self, chain: list, activity: str) -> float:
        stored = copy.deepcopy(SMALL) | {"chain": chain}
        stored["unseen"]["next"] = [[1, 1]]
        stored["activities"][1]["states"] = ["events", 9, ["state", 2], ["state", 3]]
        return self.value(f"chance_of('[]', {literal(json.dumps(stored))}, '{activity}'::text[])")

    def test_chains_that_never_end_or_end_very_late(self):
        half_stuck = [[[2, 1], [3, 3]], [[1, 1]], [[3, 1]]]
        self.assertAlmostEqual(self.chance_in(half_stuck, "{a,a}"), 1 / 4)
        self.assertAlmostEqual(self.chance_in(half_stuck, "{b,b,b,b}"), 1)
        looping = [[[1, 4 * 10**9], [2, 3], [0, 1]], [[0, 1]], [[0, 1]]]
        self.assertAlmostEqual(self.chance_in(looping, "{b}"), 3 / 4)

    def test_each_forecast_is_read_once(self):
        self.store(random_forecast(Random(0), [f"step {n}" for n in range(30)]))
        self.load_traces([[Event(f"step {n}")] for n in range(50)])
        for forecast in STORED, "forecast":
            said = self.db.messages(f"""{PATH} SET client_min_messages = debug2;
                SELECT remaining_time(trace, {forecast}), chance_of(trace, {forecast}, 'step ' || n)
                FROM t, model, next_activities(trace, {forecast});""")
            self.assertEqual(said.count("DEBUG:  read a forecast"), 1)

    def test_a_forecast_that_the_query_trains_is_trained_and_read_once(self):
        self.load_traces([[Event("a"), Event("bc"[n % 2])] for n in range(20)])
        asking = """SELECT chance_of(trace, forecast, 'b'), chance_of(trace, forecast, 'c')
                    FROM t, f, next_activities(trace, forecast) WHERE n % 2 = coalesce(k, n % 2)"""
        one = "SELECT NULL::int AS k, train_forecast('t', ts => NULL) AS forecast"
        each = """SELECT k, train_forecast('SELECT * FROM t WHERE n % 2 = ' || k) AS forecast
                  FROM generate_series(0, 1) k"""
        for making, forecasts in (one, 1), (each, 2):
            rows = []
            for how in "MATERIALIZED", "NOT MATERIALIZED":
                query = f"WITH f AS {how} ({making}) {asking} ORDER BY n"
                said = self.db.messages(f"{PATH} SET client_min_messages = debug2; {query};")
                self.assertEqual(said.count("DEBUG:  trained a forecast"), forecasts)
                self.assertEqual(said.count("DEBUG:  read a forecast"), forecasts)
                rows.append(self.db.rows(query, PATH))
            self.assertEqual(*rows)

    def test_a_forecast_in_a_parameter_is_not_compared_for_each_row(self):
        """The long name makes it 4MB, so comparing would take a minute."""
        self.load_traces([[Event("a"), Event("b" * 4_000_000)]])
        rows = "(SELECT '[]'::trace AS trace FROM generate_series(1, 200000) OFFSET 0) rows"
        asking = f"SELECT count(chance_of(trace, {{}}, 'a')) FROM {rows}".format
        with within_cpu_seconds(self.db, 10):
            self.db.run(f"""{PATH} SET plan_cache_mode = force_generic_plan;
                PREPARE asking(jsonb) AS {asking("$1")};
                EXECUTE asking(train_forecast('t'));
                DEALLOCATE asking""")

    def test_a_changed_forecast_is_not_taken_for_the_trained_one(self):
        self.load_traces([[Event("a"), Event("b")]])
        query = """
            SELECT chance_of('[]', CASE name WHEN 'b' THEN forecast
                ELSE jsonb_set(forecast, '{activities,1,activity}', to_jsonb(name)) END, 'b') > 0
            FROM train_forecast('t') forecast, unnest('{b,c,b}'::text[]) name"""
        self.assertEqual(self.db.rows(query, PATH), [(True,), (False,), (True,)])

    def test_each_turn_of_a_loop_trains_anew(self):
        self.load_traces([[Event("a"), Event("b")]])
        self.db.run(f"""{PATH}
            CREATE FUNCTION pg_temp.turns() RETURNS SETOF float8 LANGUAGE plpgsql AS $$
            DECLARE
                forecast jsonb;
            BEGIN
                FOR turn IN 1..3 LOOP
                    forecast := train_forecast('t');
                    RETURN NEXT chance_of('[]', forecast, 'b');
                    INSERT INTO t (trace) VALUES ('[{{"activity": "a"}}]');
                END LOOP;
            END $$;
            CREATE TABLE turns AS SELECT * FROM pg_temp.turns() WITH ORDINALITY c (chance, turn)""")
        first, second, third = self.db.rows("SELECT chance FROM turns ORDER BY turn")
        self.assertTrue(first > second > third)

    def test_faulty_forecasts_are_refused_at_their_place(self):
        timed = copy.deepcopy(SMALL)
        for context in timed["start"], timed["unseen"], *timed["activities"]:
            context["time"] = copy.deepcopy(TIME)
        first, at = ("activities", 0), r"forecast\.activities\[0\]"
        faults = [
            (("version",), 2, "version is 2, but this release"),
            (("more",), 1, r"forecast\.more is not a known key"),
            (("activities",), [], "must have from 1 to 5000 elements"),
            (("start", "states"), [], r"start\.states is not a known key"),
            (("activities", 1, "activity"), "a", "repeats an earlier activity"),
            ((*first, "next"), [], rf"{at}\.next must have from 1 to 3"),
            (
                (*first, "next"),
                [[3, 1]],
                rf"{at}\.next\[0\]\[0\] must be a whole number from 0 to 2",
            ),
            ((*first, "next"), [[1, 0.5]], "from 1 to 4294967295"),
            ((*first, "next"), [[1, 1e30]], "from 1 to 4294967295"),
            ((*first, "next"), [[1, 1], [1, 1]], "repeats 1"),
            ((*first, "trees"), [["steps", 1, 1]], rf"{at}\.trees\[0\]\[3\] is missing"),
            ((*first, "trees"), [["steps", 1, 1, 1, 1]], "is one element too many"),
            ((*first, "trees"), [["steps", 0, 0, 0]], "must have a weight"),
            ((*first, "trees"), [["state", 1]], "that this tree can have"),
            ((*first, "trees"), [["count", 3, 0, [], []]], "from 1 to 2"),
            ((*first, "trees"), [["steps", 1, 1, 1]] * 65, "from 0 to 64"),
            (
                (*first, "states"),
                ["wait", 1, ["state", 1], ["state", 2]],
                "that this tree can have",
            ),
            ((*first, "states"), ["state", 2], "from 1 to 1"),
            ((*first, "time", "unit"), 0, rf"{at}\.time\.unit must be"),
            (
                (*first, "time", "remaining"),
                [1] * 14 + [0],
                r"remaining\[14\] must be .* from 1 to",
            ),
            ((*first, "time", "remaining"), [2**62 + 1] * 15, r"remaining\[0\] must be"),
            (("start",), SMALL["start"], "must be in every context or in none"),
            (("chain",), [[[0, 1]]], "is a state that the chain does not have"),
            (("chain",), [[[0, 1]]] * 3, "has more states than the trees have"),
            (("chain", 0), [[3, 1]], r"chain\[0\]\[0\]\[0\] must be"),
        ]
        self.assertEqual(
            self.value(f"remaining_time('[]', {literal(json.dumps(timed))})"), "00:00:00"
        )
        for path, value, message in faults:
            with self.subTest(path=path, value=value), self.assertRaisesRegex(SqlError, message):
                self.value(
                    f"remaining_time('[]', {literal(json.dumps(changed(timed, path, value)))})"
                )

    def test_faulty_arguments(self):
        self.store(SMALL)
        for call, message in {
            f"remaining_time('[]', {STORED}, 1.5)": "quantile must be between 0 and 1",
            f"remaining_time('[]', {STORED}, 'NaN')": "quantile must be between 0 and 1",
            "chance_of('[]', model_from_tree('tau'), 'a')": "A forecast comes from train_forecast",
            "forecast_quality('model', NULL)": "forecast must not be null",
        }.items():
            with self.subTest(call), self.assertRaisesRegex(SqlError, message):
                self.value(call)
