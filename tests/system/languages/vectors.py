"""Checks a port against vectors/."""

import json

from google.protobuf import json_format

from haversack.v1.state_pb2 import Snapshot
from tests.helpers.paths import ROOT


def read(name):
    return json.loads((ROOT / "vectors" / f"{name}.json").read_text("utf-8"))


def assert_follows_the_deltas(port):
    """`port` takes watch events as lines of JSON, and gives its copy as a line after each."""
    cases = read("deltas")["cases"]
    events = [[{"snapshot": case["before"]}, *({"delta": each} for each in case["deltas"])] for case in cases]
    printed = iter(port([json.dumps(event) for of_case in events for event in of_case]))
    for case, of_case in zip(cases, events, strict=True):
        copies = [json_format.Parse(next(printed), Snapshot()) for _ in of_case]
        assert copies[-1] == json_format.ParseDict(case["after"], Snapshot()), case["name"]
        refused = [index for index in range(len(case["deltas"])) if copies[index] == copies[index + 1]]
        assert next(iter(refused), None) == case.get("brokenAt"), case["name"]
