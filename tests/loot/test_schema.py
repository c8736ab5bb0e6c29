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
        ({"item": "a", "count": 0}, "greater than or equal to 1"),
        ({"item": "a", "min_level": 5, "max_level": 4}, "above max_level"),
        ({"item": "a", "level": 2, "level_offset": 1}, "not both"),
        ({"item": "a", "wieght": 1}, "Extra inputs"),
        ({"item": "a", "table": "t"}, "give one of"),
        ({}, "give one of"),
        ({"table": "t", "count": 2}, "count is only for an entry that names an item"),
        (PITIED | {"chance": 0.5}, "must have chance 1"),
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
    source = {"table": "u", "guaranteed_items": [{"item": "key"}]}
    assert problems(tables={"t": table}, sources={"s": source}, pools={"Era": {"table": "v"}}) == [
        "tables.t.parents.0: there is no table 'p'",
        "tables.t.also.0: there is no table 'q'",
        "tables.t.entries.0.table: there is no table 'r'",
        "tables.t.materials.0.item: there is no item 'ore'",
        "sources.s.table: there is no table 'u'",
        "sources.s.guaranteed_items.0.item: there is no item 'key'",
        "pools.Era.table: there is no table 'v'",
    ]


@pytest.mark.parametrize(
    ("tables", "path"),
    [
        ({"a": {"parents": ["b"]}, "b": {"parents": ["a"]}}, "a → b → a"),
        ({"a": {"also": ["b"]}, "b": {"entries": [{"table": "c"}]}, "c": {"also": ["a"]}}, "a → b → c → a"),
        ({"a": {"entries": [{"table": "b"}]}, "b": {"parents": ["a"]}}, "b → b"),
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
        ({"t": {"entries": [PITIED]}, "o": {"entries": [{"table": "t"}]}}, "'t' is nested in 'o'"),
        (
            {"t": {"entries": [PITIED]}, "m": {"also": ["t"]}, "o": {"entries": [{"table": "m"}]}},
            "nested in 'o'",
        ),
        ({"t": {"entries": [PITIED, PITIED]}}, "uses the counter 'c' twice"),
    ],
)
def test_pity_is_rejected_where_it_has_no_meaning(tables, cause):
    (problem,) = problems(tables=tables)
    assert cause in problem


def test_a_roll_that_could_pass_a_limit_is_reported_where_it_starts():
    tables = {
        "fine": {"rolls": 100, "entries": [{"item": "gold", "count": [1, 1000]}]},
        "stacks": {"rolls": 100, "entries": [{"item": "gold", "count": [1, 1001]}]},
        "above": {"also": ["stacks"]},
        "picks": {"rolls": 50, "entries": [{"table": "empty"}]},
        "empty": {"rolls": 20},
        "once": {"unique": True, "rolls": 50, "entries": [{"item": "a", "count": 900}, {"item": "a"}]},
    }
    assert problems(tables=tables, sources={"s": {"table": "fine", "quantity": 1.01}}) == [
        "tables.stacks: a roll could make 1,100 stacks; the limit is 1,000",
        "tables.picks: a roll could take 1,050 picks; the limit is 1,000",
        "sources.s: a roll could make 1,010 stacks; the limit is 1,000",
    ]


def test_tables_without_rolls_cannot_multiply_the_work():
    (problem,) = problems(tables=chain(60, lambda t: {"rolls": 0, "also": [t, t]}))
    assert "picks; the limit is 1,000" in problem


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
