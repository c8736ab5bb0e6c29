import pytest
from pydantic import ValidationError

from haversack_loot.tables.schema import Tables

MAX_STACKS = {"a": 1, "gold": 100}
PITIED = {"item": "a", "pity": {"counter": "c", "certain_at": 5}}


def problems(**content):
    return [str(problem) for problem in Tables.model_validate(content).problems(MAX_STACKS)]


def chain(length, link):
    return {f"t{n}": link(f"t{n + 1}") for n in range(length - 1)} | {f"t{length - 1}": {}}


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"item": "a", "weight": -1}, "greater than or equal to 0"),
        ({"item": "a", "weight": float("nan")}, "finite"),
        ({"item": "a", "weight": 5e-324}, "0, or at least"),
        ({"item": "a", "weight": 10**9 + 1}, "less than or equal to 1000000000 "),
        ({"item": "a", "weight": True}, "not true"),
        ({"item": "a", "chance": 80}, "less than or equal to 1"),
        ({"item": "a", "count": [3, 1]}, "runs backwards"),
        ({"item": "a", "count": [1, 2, 3]}, "a range of two"),
        ({"item": "a", "count": -1}, "greater than or equal to 0"),
        ({"item": "a", "min_level": 5, "max_level": 4}, "above max_level"),
        ({"item": "a", "level": 2, "level_offset": 1}, "not both"),
        ({"item": "a", "wieght": 1}, "Extra inputs"),
        ({"item": "a", "table": "t"}, "give one of"),
        ({}, "give one of"),
        ({"table": "t", "count": 2}, "count is only for an entry that names an item"),
        ({"item": "a", "set": {"x": 1}}, "give one of"),
        ({"item": "a", "level": 2, "source_level": True}, "not both"),
        ({"destroy": True, "modifiers": "t"}, "only for an entry that names an item"),
        ({"increment": {"x": "one"}}, "expected a number"),
        ({"increment": {"x": {"by": 1, "at_least": 2, "at_most": 1}}}, "runs backwards"),
        ({"nothing": True, "limit": {"count": 1}}, "needs a counter"),
        ({"item": "a", "limit": {"count": 1, "otherwise": {}}}, "give one of"),
        ({"item": "a", "from": "2027-01-08 18:00"}, "could be in any time zone"),
        ({"item": "a", "until": "2027-01-08"}, "could be in any time zone"),
        ({"item": "a", "until": 1799431200}, "expected a date, a time and a zone"),
        ({"item": "a", "until": "0001-01-01T00:00+01:00"}, "not from 1971"),
        ({"item": "a", "from": "2027-01-08T18:00Z", "until": "2027-01-08T19:00+01:00"}, "must lie before"),
        ({"item": "a", "pity": {"counter": "c"}}, "give certain_at"),
        ({"item": "a", "pity": {"counter": "c", "certain_at": 10**6 + 1}}, "less than or equal to 1000000 "),
        ({"item": "a", "pity": {"counter": "c", "starts_at": 3}}, "both starts_at and a step"),
        ({"item": "a", "pity": {"counter": "c", "starts_at": 9, "step": 0.1, "certain_at": 5}}, "lies after"),
        ({"item": "a", "attributes": {"x": [2, 1]}}, "runs backwards"),
        ({"item": "a", "attributes": {"x": ["p", "q"]}}, "expected a number"),
        ({"item": "a", "attributes": {"x": 2**63}}, "cannot hold"),
        ({"item": "a", "attributes": {"x": [{"value": 1, "weight": 0}]}}, "a weight above 0"),
        ({"item": "a", "attributes": {"x": "y" * 5000}}, "the limit is 4,096"),
    ],
)
def test_a_bad_entry_is_rejected_with_its_cause(entry, cause):
    with pytest.raises(ValidationError, match=cause):
        Tables.model_validate({"tables": {"t": {"entries": [entry]}}})


@pytest.mark.parametrize("source", [{}, {"table": "t", "drop_mode": "guaranteed_only"}])
def test_a_source_must_have_something_to_drop(source):
    with pytest.raises(ValidationError, match="it needs"):
        Tables.model_validate({"sources": {"s": source}})


@pytest.mark.parametrize("exclude_defaults", [False, True])
def test_normalised_json_reads_back_with_its_types(exclude_defaults):
    attributes = {"whole": [1, 2], "real": [1.0, 2.0], "zero": 0, "no": False, "pick": [{"value": "1"}]}
    content = Tables.model_validate(
        {"tables": {"t": {"rolls": 2, "entries": [PITIED | {"attributes": attributes}, {"nothing": True}]}}}
    )
    again = Tables.model_validate_json(content.model_dump_json(exclude_defaults=exclude_defaults))
    assert again == content
    rules = again.tables["t"].entries[0].attributes
    read = [rules["whole"].range, rules["real"].range, rules["zero"].value, rules["no"].value]
    assert repr(read) == "[(1, 2), (1.0, 2.0), 0, False]"


def test_every_unknown_reference_is_reported_with_its_place():
    table = {"parents": ["p"], "also": ["q"], "entries": [{"table": "r"}], "materials": [{"item": "ore"}]}
    table["entries"].append(
        {"item": "a", "modifiers": "m", "limit": {"count": 1, "otherwise": {"item": "shard"}}}
    )
    table["cost"] = [{"item": "coin"}]
    source = {"table": "u", "guaranteed_items": [{"item": "key"}]}
    assert problems(tables={"t": table}, sources={"s": source}, pools={"Era": {"table": "v"}}) == [
        "tables.t.parents.0: there is no table 'p'",
        "tables.t.also.0: there is no table 'q'",
        "sources.s.table: there is no table 'u'",
        "tables.t.cost.0.item: there is no item 'coin'",
        "tables.t.entries.0.table: there is no table 'r'",
        "tables.t.entries.1.modifiers: there is no table 'm'",
        "tables.t.entries.1.limit.otherwise.item: there is no item 'shard'",
        "tables.t.materials.0.item: there is no item 'ore'",
        "sources.s.guaranteed_items.0.item: there is no item 'key'",
        "pools.Era.table: there is no table 'v'",
    ]


@pytest.mark.parametrize(
    ("tables", "path"),
    [
        ({"a": {"parents": ["b"]}, "b": {"parents": ["a"]}}, "a → b → a"),
        ({"a": {"also": ["b"]}, "b": {"entries": [{"table": "c"}]}, "c": {"also": ["a"]}}, "a → b → c → a"),
        ({"a": {"entries": [{"table": "b"}]}, "b": {"parents": ["a"]}}, "b → b"),
        ({"a": {"entries": [{"item": "a", "modifiers": "a"}]}}, "a → a"),
        ({"a": {"entries": [{"item": "a", "limit": {"count": 1, "otherwise": {"table": "a"}}}]}}, "a → a"),
    ],
)
def test_a_cycle_is_rejected_with_its_path(tables, path):
    (problem,) = problems(tables=tables)
    assert problem.endswith(f"in a cycle: {path}")


def test_a_table_may_also_roll_its_own_child_since_also_is_not_inherited():
    assert problems(tables={"a": {"also": ["b"]}, "b": {"parents": ["a"]}}) == []


@pytest.mark.parametrize("link", [lambda t: {"parents": [t]}, lambda t: {"entries": [{"table": t}]}])
def test_tables_go_at_most_64_deep(link):
    assert problems(tables=chain(64, link)) == []
    for length in (65, 3000):
        (problem,) = problems(tables=chain(length, link))
        assert "more than 64 deep" in problem


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"t": {"unique": True, "entries": [PITIED]}}, "'t' is unique"),
        ({"t": {"unique": True, "parents": ["p"]}, "p": {"entries": [PITIED]}}, "'t' is unique"),
        ({"t": {"entries": [PITIED | {"chance": 0.5}]}}, "must have chance 1"),
        ({"t": {"box": True, "entries": [PITIED]}}, "cannot have pity"),
        ({"t": {"box": True, "entries": [{"item": "a", "weight": 1.5}]}}, "a whole number of prizes"),
        ({"t": {"box": True, "entries": [{"item": "a", "chance": 0.5}]}}, "cannot have chance"),
        ({"t": {"pick": "each", "entries": [{"item": "a", "weight": 5}]}}, "a chance and no weight"),
        ({"t": {"parents": ["p"]}, "p": {"until": "2030-01-01T00:00Z"}}, "would not be inherited"),
        (
            {"t": {"entries": [{"item": "a", "pity": {"counter": "c", "certain_at": 2, "resets": ["d"]}}]}},
            "no pity counter 'd'",
        ),
        (
            {"t": {"entries": [{"item": "a", "limit": {"count": 1, "per_seconds": n}} for n in (0, 60)]}},
            "another entry counts 'limit:a' with per_seconds 0",
        ),
        ({"t" * 125: {"box": True, "entries": [{"item": "a"}]}}, "passes 128 characters"),
        ({"t": {"box": True, "entries": [{"item": "a"}] * 10_001}}, "10,001 counters"),
        (
            {"t": {"entries": [{"item": "a", "modifiers": "m"}]}, "m": {"entries": [{"item": "a"}]}},
            "no table of modifiers",
        ),
        (
            {
                "t": {"entries": [{"item": "a", "modifiers": "m"}]},
                "m": {"rolls": 65, "entries": [{"set": {f"x{n}": 1}} for n in range(200)]},
            },
            "could give it 65 attributes",
        ),
        ({"t": {"entries": [PITIED, PITIED]}}, "uses the counter 'c' twice"),
    ],
)
def test_a_key_is_rejected_where_it_has_no_meaning(tables, cause):
    (problem,) = problems(tables=tables)
    assert cause in problem


def test_a_roll_that_could_pass_a_limit_is_reported_where_it_starts():
    tables = {
        "fine": {"rolls": 100, "entries": [{"item": "gold", "count": [1, 1000]}]},
        "stacks": {"rolls": 100, "entries": [{"item": "gold", "count": [1, 1001]}]},
        "above": {"also": ["stacks"]},
        "picks": {"rolls": 50, "entries": [{"table": "empty"}]},
        "empty": {"rolls": 400},
        "once": {"unique": True, "rolls": 50, "entries": [{"item": "a", "count": 900}, {"item": "a"}]},
    }
    assert problems(tables=tables, sources={"s": {"table": "fine", "quantity": 1.01}}) == [
        "tables.stacks: a roll could make 1,100 stacks; the limit is 1,000",
        "tables.picks: a roll could take 20,050 picks; the limit is 20,000",
        "sources.s: a roll could make 1,010 stacks; the limit is 1,000",
    ]


BIG = {"item": "gold", "count": 60_000}
HALVING = chain(30, lambda below: {"entries": [{"item": "a"}, {"table": below}]})


@pytest.mark.parametrize(
    "tables",
    [
        HALVING
        | {
            "boss": {"rolls": 5, "entries": [{"table": "base"}]},
            "base": {"rolls": 7, "entries": [{"table": "t0"}]},
        },
        {"t": {"rolls": 9, "max_drops": 1, "entries": [BIG]}},
        {"t": {"pick": "first", "entries": [BIG, BIG]}},
        {"t": {"pick": "each", "entries": [BIG | {"max_level": 9}, BIG | {"min_level": 10}]}},
        {"t": {"rolls": 9, "box": True, "entries": [BIG, {"item": "a", "weight": 50}]}},
        {"t": {"rolls": 9, "entries": [BIG | {"limit": {"count": 1, "otherwise": {"item": "a"}}}]}},
        {
            "t": {"entries": [{"item": "a", "modifiers": "m"}]},
            "m": {"rolls": 6, "entries": [{"set": {f"x{n}": 1}} for n in range(200)]},
        },
    ],
    ids=["35 items from 30 levels", "max_drops", "first", "levels", "box", "limit", "6 of 200 affixes"],
)
def test_the_worst_case_counts_what_a_draw_can_really_make(tables):
    assert problems(tables=tables) == []


@pytest.mark.parametrize(
    "table",
    [
        {"rolls": 9, "max_drops": 2, "entries": [BIG]},
        {"pick": "each", "entries": [BIG | {"max_level": 10}, BIG | {"min_level": 10}]},
        {"rolls": 2, "box": True, "entries": [BIG | {"weight": 2}]},
        {"rolls": 2, "entries": [{"item": "a", "limit": {"count": 1, "otherwise": BIG}}]},
    ],
)
def test_the_worst_case_counts_all_that_a_draw_can_make(table):
    (problem,) = problems(tables={"t": table})
    assert "stacks; the limit is 1,000" in problem


@pytest.mark.parametrize(
    "table",
    [
        {"pick": "each", "entries": [{"nothing": True}] * 80},
        {"box": True, "entries": [{"nothing": True}] * 80},
        {"entries": [{"nothing": True, "pity": {"counter": f"c{n}", "certain_at": 5}} for n in range(80)]},
    ],
    ids=["each", "box", "pity"],
)
def test_a_pick_that_looks_at_many_entries_counts_as_many(table):
    assert problems(tables={"t": table | {"rolls": 1000}}) == [
        "tables.t: a roll could take 21,000 picks; the limit is 20,000"
    ]


def test_tables_without_rolls_cannot_multiply_the_work():
    (problem,) = problems(tables=chain(60, lambda t: {"rolls": 0, "also": [t, t]}))
    assert "picks; the limit is 20,000" in problem


def test_pools_whose_tags_differ_only_in_case_are_rejected():
    (problem,) = problems(tables={"t": {}}, pools={"Era": {"table": "t"}, "ERA": {"table": "t"}})
    assert "repeats 'Era'" in problem


def test_entries_that_can_never_drop_draw_a_warning():
    entries = [
        {"item": "a"},
        {"item": "a", "weight": 0},
        {"item": "a", "chance": 0},
        {"item": "a", "required_tags": ["Enemy.Boss"], "forbidden_tags": ["enemy"]},
        {"item": "a", "required_tags": ["Enemy"], "forbidden_tags": ["Enemy.Boss"]},
    ]
    content = Tables.model_validate({"tables": {"t": {"entries": entries, "rolls": 0}}})
    assert [warning.path[2:] for warning in content.warnings()] == [
        ("entries", 1),
        ("entries", 2),
        ("entries", 3),
        ("rolls",),
    ]
