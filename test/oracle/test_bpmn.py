"""BPMN: each model has the runs of a token game on its diagram, or the file is an error."""

import itertools
import random
import re
from collections import Counter

from . import bpmn
from .alignments import AlignmentTest
from .bpmn import Diagram, document, drawn
from .client import call_text, literal
from .cpu import within_cpu_seconds
from .xes import bytea

MOST_STATES = 300


def element(tag: str, key: str, contents: str = "", **attributes: str) -> str:
    written = "".join(f" {name}='{value}'" for name, value in attributes.items())
    return f"<{tag} id='{key}'{written}>{contents}</{tag}>"


def having(paths: str, **written: str) -> Diagram:
    return drawn(paths, written=written)


class BpmnTest(AlignmentTest):
    def read(self, diagram: Diagram, beside: str = "", **named: str) -> dict:
        return self.model("model_from_bpmn", document(diagram.xml(), beside), **named)

    def assert_runs(self, wanted: str, diagram: Diagram, beside: str = "", **named: str) -> None:
        """Of all runs of at most five activities, it has those that the expression matches."""
        game = bpmn.net_game(self.read(diagram, beside, **named))
        runs, waiting = set(), [("", game.first)]
        for run, states in waiting:
            runs |= {run} if game.final in states else set()
            waiting += [(run + a, to) for a, to in game.after(states).items() if len(run) < 5]
        letters = sorted(set(re.findall("[a-z]", wanted)))
        words = ("".join(w) for n in range(6) for w in itertools.product(letters, repeat=n))
        self.assertEqual(runs, {word for word in words if re.fullmatch(wanted, word)})

    def assert_refused(self, problem: str, diagram: Diagram, beside: str = "", **named: str):
        reading = call_text("model_from_bpmn", document(diagram.xml(), beside), **named)
        self.assert_error(reading, f"(?s){problem}")


class RandomDiagrams(BpmnTest):
    def test_they_have_the_runs_of_the_token_game(self):
        """The two automata are compared whole, so runs of any length and dead ends count."""
        diagrams = [bpmn.Drawer(random.Random(seed)).diagram() for seed in range(400)]
        diagrams = [diagram for diagram in diagrams if diagram.xml().count(" id=") < 45]
        self.db.run("""CREATE FUNCTION outcome(bpmn text) RETURNS jsonb LANGUAGE plpgsql AS $$
            BEGIN RETURN eventmine.model_from_bpmn(bpmn);
            EXCEPTION WHEN OTHERS THEN RETURN to_jsonb(sqlerrm); END $$""")
        calls = [f"SELECT outcome({literal(document(diagram.xml()))})" for diagram in diagrams]
        kinds = Counter()
        for diagram, ((outcome,),) in zip(diagrams, self.db.results(calls), strict=True):
            with self.subTest(diagram.xml(), outcome=str(outcome)[:100]):
                kinds[self.check(diagram, outcome)] += 1
        self.assertGreater(kinds["same"], 180, kinds)
        self.assertGreater(min(kinds["endless"], kinds["piles up"]), 2, kinds)
        self.assertLess(kinds["unsupported"], 5, kinds)

    def check(self, diagram: Diagram, outcome: dict | str) -> str:
        try:
            game = bpmn.game(diagram, MOST_STATES)
        except bpmn.TooLargeError:
            return "piles up" if "pile up" in outcome else "too large to compare"
        if "but not for its activity" in outcome:
            return "unsupported"
        if game.final not in game.moves:
            self.assertIn("no run of the process can end", outcome)
            return "endless"
        self.assertIsInstance(outcome, dict)
        self.assertIsNone(bpmn.difference(game, bpmn.net_game(outcome)))
        return "same"


class Meanings(BpmnTest):
    def test_activities(self):
        kinds = ["user", "manual", "service", "script", "send", "receive", "businessRule"]
        tags = [f"{kind}Task" for kind in kinds]
        for tag in [*tags, "callActivity", "subProcess", "transaction", "adHocSubProcess"]:
            self.assert_runs("ab", having("S>a>b>E", a=element(tag, "a", name="a")))
        empty = element("subProcess", "a", drawn("S2>E2").xml(), name="a")
        self.assert_runs("a", having("S>a>b>E", a=empty, b=element("task", "b", name=" ")))

    def test_gateways(self):
        self.assert_runs("a[bc]?", drawn("S>a>X X?b>E X!c>E X>E"))
        self.assert_runs("[ab]", having("S>X X>a X>b", X=element("eventBasedGateway", "X")))
        self.assert_runs("(ab|ba)c", drawn("S>P P?a>P2 P>b>P2>c"))
        self.assert_runs("(a|b|ab|ba|c)d", drawn("S>O O>a>O2 O>b>O2 O!c>O2>d"))
        self.assert_runs("((a|b|ab|ba)c)+", drawn("S>X>O O>a>O2 O>b>O2>c>X2>X X2>E"))
        self.assert_runs("(a|ab|ba)c|(ad|da)c|dac|acd", drawn("S>P P>a>O P>X X>b>O X>O X>d O>c"))

    def test_a_join_waits_for_a_subprocess_that_cannot_end(self):
        stuck = {"G": drawn("X2>a>P2 X2>b>P2")}
        self.assert_runs("d", drawn("S>X X>d X>P P>G>O P>O>c>T", inner=stuck))

    def test_flows_without_gateways(self):
        self.assert_runs("a(c|bc|cb)", drawn("S>a a?b a>c"))
        self.assert_runs("a(bc|cb|cd|dc)", drawn("S>a a?b a>c a!d"))
        self.assert_runs("abcc|bacc|acbc|bcac", drawn("S>P P>a>c P>b>c"))

    def test_starts_and_ends(self):
        self.assert_runs("[ab]c", drawn("S>a>c S2>b>c"))
        self.assert_runs("abc|acb|cab", drawn("a>b c"))
        self.assert_runs("(a|ab|ba)c", drawn("S>G>c", inner={"G": drawn("a>T b")}))

    def test_markers(self):
        for tag in ("standardLoopCharacteristics", "multiInstanceLoopCharacteristics"):
            self.assert_runs("a+b", having("a>b", a=element("task", "a", f"<{tag}/>", name="a")))

    def test_boundary_events(self):
        self.assert_runs("ab|a?c", drawn("S>a>b B>c", hosts={"B": "a"}))
        self.assert_runs("ab|cab|acb|abc", drawn("S>a>b N>c", hosts={"N": "a"}))
        part = {"G": drawn("a>b")}
        self.assert_runs("abc|(ab?)?d", drawn("S>G>c B>d", hosts={"B": "G"}, inner=part))

    def test_which_end_events_are_caught(self):
        """If it is caught, c cannot follow b."""
        codes = """<error id='one' errorCode='1'/><error id='also' errorCode='1'/>
            <error id='two' errorCode='2'/><error id='bare'/><error id='plain'/>
            <escalation id='up' escalationCode='1'/><escalation id='on' escalationCode='2'/>"""

        def trigger(words: str) -> str:
            kind, *reference = words.split()
            return element(f"{kind}EventDefinition", "", **{f"{kind}Ref": r for r in reference})

        for thrown, catcher, is_caught in [
            ("error one", "error also", True),
            ("error one", "error x:one", True),
            ("error one", "error 1", True),
            ("error one", "error", True),
            ("error one", "error bare", True),
            ("error plain", "error bare", True),
            ("error", "error two", True),
            ("error one", "error two", False),
            ("escalation up", "escalation up", True),
            ("escalation up", "escalation on", False),
            ("escalation up", "error one", False),
            ("cancel", "cancel", True),
        ]:
            inner = having("X>a X>b>F", F=element("endEvent", "F", trigger(thrown)))
            outer = having(
                "S>G>c C>d", C=element("boundaryEvent", "C", trigger(catcher), attachedToRef="G")
            )
            outer.inner["G"] = drawn("G2", inner={"G2": inner})
            with self.subTest(thrown=thrown, catcher=catcher):
                self.assert_runs(f"[ab]?d|{'a' if is_caught else '[ab]'}c", outer, codes)

    def test_links(self):
        throw, catch = "intermediateThrowEvent", "intermediateCatchEvent"

        def link(tag: str, key: str, name: str = "", label: str = "", target: str = "") -> str:
            inner = f"<target>{target}</target>" * bool(target)
            definition = element("linkEventDefinition", f"{key}_link", inner, name=name)
            return element(tag, key, definition, name=label)

        for first, second in [
            (link(throw, "L", "Page 2", "x"), link(catch, "M", " Page&#10;2", "y")),
            (link(throw, "L", "Page 2"), link(catch, "M", "Page2")),
            (link(throw, "L", label="On"), link(catch, "M", label="On")),
            (link(throw, "L", target="x:M_link"), link(catch, "M")),
            (link(catch, "L", "On"), link(catch, "M", "On")),
            (link(throw, "L", "On"), link(throw, "M", "On")),
            (link("endEvent", "L", "On"), link("startEvent", "M", "On")),
        ]:
            with self.subTest(first):
                unused = link(catch, "K")
                self.assert_runs("ab", having("S>a>L M>b K>E", L=first, M=second, K=unused))
                self.assert_runs("ab", having("a>L M>b", L=first, M=second))
        lone = link(throw, "L", label="To 2")
        self.assert_runs("ab", having("a>L M>b", L=lone, M=link(catch, "M", label="From 1")))
        self.assert_refused(r"\(id L\) throws a link that no event", having("a>L", L=lone))
        twins = {key: link(catch, key, "To2") for key in "KM"}
        self.assert_refused(r"\(id M\) or to .*\(id K\)", having("a>L M>b K>c", L=lone, **twins))

    def test_alignments_use_the_model(self):
        part = {"G": drawn("a b>c")}
        model = self.read(drawn("S>G>d B>e", hosts={"B": "G"}, inner=part))
        self.assertEqual(self.costs(model, ["bacd", "be", "bcd", "cbad", "de"]), [0, 0, 1, 2, 1])


class Spellings(BpmnTest):
    def test_prefixes_encodings_and_white_space(self):
        name = " Prüfe &#10;&#9;&#160; Antrag "
        plain = document(having("S>a>E", a=element("task", "a", name=name)).xml())
        prefixed = re.sub("<(/?)", r"<\1m:", plain).replace("Ref='", "Ref='tns:")
        for text, encoding in itertools.product([plain, prefixed], ["UTF-8", "UTF-16", "cp1252"]):
            declared = f"<?xml version='1.0' encoding='{encoding}'?>{text}"
            for given in (bytea(declared.encode(encoding)), f"{literal(declared)}::text"):
                ((model,),) = self.db.rows(f"SELECT eventmine.model_from_bpmn({given})")
                self.assertEqual([t["activity"] for t in model["transitions"]], ["Prüfe Antrag"])

    def test_notes_are_passed_over(self):
        notes = """<laneSet id='l'><lane id='m'><flowNodeRef>a</flowNodeRef></lane></laneSet>
            <dataObject id='d' name='b'/><association id='r' sourceRef='d' targetRef='a'/>
            <geometry x='1'/><extensionElements><x:task id='x' name='b'/></extensionElements>"""
        task = element("task", "a", "<geometry/>", name="a", startQuantity="2")
        self.assert_runs("a", having("S>a>E", a=task + notes))

    def test_types_in_place_of_tags(self):
        def typed(tag: str, kind: str, key: str, contents: str = "", **more: str) -> str:
            return element(tag, key, contents, **{"xsi:type": f"bpmn:t{kind}"}, **more)

        loop = typed("loopCharacteristics", "StandardLoopCharacteristics", "l")
        end = element("endEvent", "E", typed("eventDefinition", "TerminateEventDefinition", "t"))
        task = typed("flowElement", "UserTask", "a", loop, name="a")
        self.assert_runs("a+|a*ba+|a+b", having("a>E b", a=task, E=end))

    def test_a_shared_event_definition(self):
        end = element("endEvent", "E", "<eventDefinitionRef> x:stop </eventDefinitionRef>")
        diagram = having("a>E b", E=end)
        self.assert_runs("a|ab|ba", diagram, "<terminateEventDefinition id='stop'/>")
        self.assert_refused(r"\(id E\) refers to an event definition that the file lacks", diagram)

    def test_choosing_a_process(self):
        pools = """<collaboration><participant id='p' name='The  shop' processRef='x:main'/>
            <participant name='Bank' processRef='idle'/></collaboration><process id='idle'/>"""
        self.assert_runs("a", drawn("S>a"), pools + element("process", "wait", drawn("S2").xml()))
        pools += element("process", "back", drawn("S2>b").xml(), name="Returns")
        pools += element("process", "odd", "<complexGateway id='G'/><task/>", name="Returns")
        for process, runs in {"main": "a", "Selling": "a", "The shop": "a", "back": "b"}.items():
            self.assert_runs(runs, drawn("S>a"), pools, process=process)
        listed = r'"Returns" \(id back\), .*"Selling" \(id main\) in pool "The shop"'
        self.assert_refused(f"has 3 processes.*{listed}", drawn("S>a"), pools)
        self.assert_refused('2 processes called "Returns"', drawn("S>a"), pools, process="Returns")
        self.assert_refused(
            f'no process called "Bank".*{listed}', drawn("S>a"), pools, process="Bank"
        )


class Refusals(BpmnTest):
    def test_elements_that_no_model_has(self):
        task, undo = "<task id='in'/>", "<compensateEventDefinition/>"
        for noun, tag, contents, more in [
            ("complex gateway", "complexGateway", "", {}),
            ("event subprocess", "subProcess", task, {"triggeredByEvent": "true"}),
            ("ad hoc subprocess", "adHocSubProcess", task, {}),
            ("compensation activity", "task", "", {"isForCompensation": "1"}),
            ("event", "intermediateThrowEvent", undo, {}),
            ("event-based gateway", "eventBasedGateway", "", {"eventGatewayType": "Parallel"}),
            ("choreographyTask", "choreographyTask", "", {}),
        ]:
            inner = having("a>K", K=element(tag, "K", contents, name="Odd", **more))
            problem = rf'{noun} "Odd" \(id K\) is .*not supported.*line 1'
            self.assert_refused(problem, drawn("S>G", inner={"G": inner}))
        everything = "<terminateEventDefinition flowable:terminateAll='true'/>"
        inner = having("a>T b", T=element("endEvent", "T", everything))
        self.assert_runs("a|ab|ba", inner)
        self.assert_refused(r"\(id T\) has terminateAll", drawn("S>G", inner={"G": inner}))

    def test_faults_in_the_drawing(self):
        stray = element("task", "b", name="b")
        for problem, diagram in {
            r'flow \(id a_1\) from task "a" \(id a\) has a loose end': having("S>a>E", E=""),
            r'no flow from the start reaches task "b" \(id b\)': drawn("S>a b>E"),
            r"\(id E_1\) .* leaves an end event": drawn("a>E>b"),
            r"\(id a_0\) .* enters a boundary event": drawn("a>B", hosts={"B": "a"}),
            r"\(id B\) is not attached": drawn("S>a B", hosts={"B": "S"}),
            r"\(id b\) has the id of": having("a b", a=stray),
            r"\(id b\) is inside an element": having("a b", b=element("lane", "l", stray)),
            "crosses the edge": drawn("G a>b", inner={"G": drawn("b")}, written={"b": ""}),
            "no BPMN process with anything in it": Diagram(),
        }.items():
            self.assert_refused(problem, diagram)

    def test_faults_in_the_runs(self):
        for problem, diagram in {
            r"can end: a token never gets past parallel gateway \(id P\)": drawn("X>a>P X>b>P"),
            r'can end: no way leads from task "[bc]" \(id [bc]\)': drawn("S>a>b>c>b"),
            r"can end: .* \(id P\)": drawn("S>G", inner={"G": drawn("X>a>P X>b>P")}),
            r'pile up without limit at task "b" \(id b\)': drawn("S>X>a>P>X X>E P>b>E"),
            r"pile up without limit at .* \(id [bX]\)": drawn("S>a>c>a S>a S>X>b>X b>X X>T"),
            r"\(id O\) waits for boundary event \(id N\)": drawn("a b>O N>O>c", hosts={"N": "a"}),
        }.items():
            self.assert_refused(problem, diagram)

    def test_other_readers_point_to_the_right_one(self):
        file = document(drawn("S>a").xml())
        for call, hint in {
            f"model_from_pnml({literal(file)})": "model_from_bpmn",
            f"import_xes('l', {bytea(file.encode())})": "model_from_bpmn",
            f"import_csv('t', {bytea(file.encode())})": "model_from_bpmn",
            "model_from_bpmn('<pnml/>')": "model_from_pnml",
            "model_from_bpmn('orders.bpmn')": "pg_read",
        }.items():
            self.assert_error(f"SELECT eventmine.{call}", f"HINT: .*{hint}")


class Sizes(BpmnTest):
    """Each of these has far too many states to list."""

    def assert_small(self, paths: list[str], most_transitions: int, **more: object) -> dict:
        with within_cpu_seconds(self.db, 3):
            model = self.read(drawn(" ".join(paths), **more))
        self.assertLessEqual(len(model["transitions"]), most_transitions)
        return model

    def test_wide_splits(self):
        self.assert_small([f"P>a{n}>P2" for n in range(1500)], 1502)
        self.assert_small([f"O>a{n}>O2" for n in range(100)], 410)
        self.assert_small([f"P>a{n}>{'ET'[n % 2]}" for n in range(100)], 700)

    def test_an_interrupted_subprocess_with_many_branches(self):
        inner = {"G": drawn(" ".join(f"a{n}" for n in range(60)))}
        model = self.assert_small(["S>G>b B>c"], 6 * 60, hosts={"B": "G"}, inner=inner)
        self.assertEqual(self.costs(model, ["c"]), [0])

    def test_branches_that_meet_with_no_join(self):
        forks = [f"P>a{n}>b0" for n in range(8)]
        tail = [f"b{n}>b{n + 1}" for n in range(100)]
        self.assert_small([*forks, *tail, "b100>X>b99 X>E"], 130)

    def test_the_limit_on_work(self):
        crowd = drawn(" ".join(["S>X0"] * 20 + [f"X{n}>X{(n + 1) % 50}" for n in range(50)]))
        self.assert_refused(r"too many states to check, around .*\(id X\d+\)", crowd)
