"""What a BPMN diagram must look like, and what bpmn.io's parser and BPMN's schema say of it."""

import json
import shutil
import subprocess
import tempfile
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from itertools import combinations, pairwise, product
from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1] / "bpmn-moddle"
SCHEMA = "node_modules/bpmn-moddle/resources/bpmn/xsd/BPMN20.xsd"
Box = tuple[int, int, int, int]  # left, top, right, bottom


def overlap(a: Box, b: Box) -> bool:
    """For two lines, whether they cross. One that ends on the other does not."""
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


def touch(a: Box, b: Box) -> bool:
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]


def bounds_of(points: list[tuple]) -> Box:
    xs, ys = zip(*points, strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def ports(box: Box) -> set[tuple]:
    x, y = (box[0] + box[2]) / 2, (box[1] + box[3]) / 2
    return {(box[0], y), (box[2], y), (x, box[1]), (x, box[3])}


class Diagram:
    def __init__(self, bpmn: str) -> None:
        root = ET.fromstring(bpmn)
        self.nodes = {element.get("id"): element for element in root.find("{*}process")}
        self.flows = {
            flow.get("id"): (flow.get("sourceRef"), flow.get("targetRef"))
            for flow in root.iterfind(".//{*}sequenceFlow")
        }
        for flow in self.flows:
            del self.nodes[flow]
        self.boxes = {}
        for shape in root.iterfind(".//{*}BPMNShape"):
            x, y, width, height = (int(shape[0].get(key)) for key in ("x", "y", "width", "height"))
            self.boxes[shape.get("bpmnElement")] = x, y, x + width, y + height
        self.ways = {
            edge.get("bpmnElement"): [(int(point.get("x")), int(point.get("y"))) for point in edge]
            for edge in root.iterfind(".//{*}BPMNEdge")
        }

    def of_kind(self, ending: str) -> list[str]:
        return [name for name, node in self.nodes.items() if node.tag.endswith(ending)]

    def lines(self, flow: str) -> list[Box]:
        return [(*min(a, b), *max(a, b)) for a, b in pairwise(self.ways[flow])]

    def faults(self) -> list[str]:
        if self.boxes.keys() != self.nodes.keys() or self.ways.keys() != self.flows.keys():
            return ["the diagram and the process differ"]
        return [*self.node_faults(), *self.shape_faults(), *self.flow_faults()]

    def node_faults(self) -> Iterator[str]:
        for name, node in self.nodes.items():
            into, out = ([f for f, ends in self.flows.items() if ends[i] == name] for i in (1, 0))
            if [listed.text for listed in node] != into + out:
                yield f"{name} lists other flows than it has"
            forks_or_joins = (len(into) > 1) + (len(out) > 1)
            if forks_or_joins != node.tag.endswith("Gateway"):
                yield f"{name} has {len(into)} flows in and {len(out)} out"
        if len(set(self.flows.values())) < len(self.flows):
            yield "a flow is there twice"

    def shape_faults(self) -> Iterator[str]:
        from_left = sorted(self.boxes, key=self.boxes.get)
        if [from_left[0], from_left[-1]] != self.of_kind("startEvent") + self.of_kind("endEvent"):
            yield "the start and the end are not outermost"
        for one, other in combinations(self.boxes, 2):
            if touch(self.boxes[one], self.boxes[other]):
                yield f"{one} touches {other}"

    def flow_faults(self) -> Iterator[str]:
        lines = {flow: self.lines(flow) for flow in self.flows}
        bounds = {flow: bounds_of(way) for flow, way in self.ways.items()}
        for flow, ends in self.flows.items():
            for end, point in zip(ends, (self.ways[flow][0], self.ways[flow][-1]), strict=True):
                if point not in ports(self.boxes[end]):
                    yield f"{flow} misses {end}"
            if any((line[0] == line[2]) == (line[1] == line[3]) for line in lines[flow]):
                yield f"{flow} has a slanting or empty stretch"
            near = [item for item in self.boxes.items() if touch(bounds[flow], item[1])]
            for line, (name, box) in product(lines[flow], near):
                if (overlap if name in ends else touch)(line, box):
                    yield f"{flow} runs through {name}"
        for one, other in combinations(self.flows, 2):
            if not touch(bounds[one], bounds[other]):
                continue
            meet = any(a == b for a, b in zip(self.flows[one], self.flows[other], strict=True))
            if any((overlap if meet else touch)(*two) for two in product(lines[one], lines[other])):
                yield f"{one} crosses {other}"


def run(command: list[str], folder: str, given: str = "") -> str:
    done = subprocess.run(
        command, cwd=folder, input=given, capture_output=True, encoding="utf-8", check=False
    )
    if done.returncode:
        raise AssertionError(f"{command[0]} failed:\n{done.stderr[-3000:]}")
    return done.stdout


def validate_and_parse(files: list[str]) -> list[dict]:
    """Installs bpmn-moddle, which also has the schema, outside the checkout."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(PACKAGE, folder, dirs_exist_ok=True)
        run(["npm", "ci", "--prefer-offline", "--ignore-scripts", "--no-audit"], folder)
        names = [f"{number}.bpmn" for number in range(len(files))]
        for name, bpmn in zip(names, files, strict=True):
            Path(folder, name).write_text(bpmn)
        run(["xmllint", "--noout", "--nonet", "--schema", SCHEMA, *names], folder)
        return json.loads(run(["node", "read.mjs"], folder, json.dumps(files)))
