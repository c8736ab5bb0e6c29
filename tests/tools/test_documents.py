"""YAML and JSON files, and how a folder of them becomes one pack."""

import pytest

from haversack_tools.pack.readers import json_file, yaml_file
from haversack_tools.pack.readers.text_file import MOST_BYTES


def test_yaml_keeps_words_and_codes_as_written(pack):
    pack.write(
        "a.yaml",
        """
        items:
          007: {name: no, size: 2x3, properties: {added: 2026-01-03, answer: no, time: 12:30}}
          plain:
        tables:
          t: {chance: 80%, rolls: 1-3, entries: [{item: 007, required_tags: Enemy.Boss}]}
        """,
    )
    item, table = pack.load().catalog.items["007"], pack.load().tables.tables["t"]
    assert (item.name, item.size) == ("no", (2, 3))
    assert item.properties == {"added": "2026-01-03", "answer": "no", "time": "12:30"}
    assert (table.chance, table.rolls) == (0.8, (1, 3))
    assert (table.entries[0].item, table.entries[0].required_tags) == ("007", ["Enemy.Boss"])


def test_yaml_tells_whole_numbers_from_fractions_and_from_codes(pack):
    written = "[12, -3, +4, 1., .5, -0.25, 1e3, 2.5E-1, 1e100, 1_000, 0x1F, 1.2.3, ., +]"
    pack.write("a.yaml", f"items: {{a: {{properties: {{all: {written}}}}}}}")
    meant = [12, -3, 4, 1.0, 0.5, -0.25, 1000.0, 0.25, "1e100", "1_000", "0x1F", "1.2.3", ".", "+"]
    assert repr(pack.load().catalog.items["a"].properties["all"]) == repr(meant)


def test_anchors_merges_and_several_documents(pack):
    pack.write(
        "a.yml",
        """
        _blade: &blade {size: [1, 3], weight: 2}
        items:
          sword: *blade
          sabre: {<<: *blade, weight: 1}
        ---
        items: {bone: {}}
        """,
    )
    items = pack.load().catalog.items
    assert {name: (item.size, item.weight) for name, item in items.items()} == {
        "sword": ((1, 3), 2),
        "sabre": ((1, 3), 1),
        "bone": ((1, 1), 0),
    }


def test_hidden_files_drafts_and_schemas_are_not_content(pack):
    for name in (".git/x.yaml", "_drafts/x.yaml", "_old.csv", "schema.json", "notes.md"):
        pack.write(name, "} not content")
    assert list(
        pack.write("act1/a.json", '{"$schema": "x", "items": {"bone": {}}}').load().catalog.items
    ) == ["bone"]


def test_a_workbook_that_cannot_be_read_is_not_passed_over_in_silence(pack):
    assert pack.with_items("bone").write("items.ods", "x").warnings() == [
        "items.ods: this kind of file is not read; save it as xlsx, CSV, JSON or YAML, "
        "or start its name with _"
    ]


LAUGHS = "_a0: &a0 [x]\n" + "".join(f"_a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "items:\n  a: {}\n  a: {}\n", "a.yaml:3: duplicate key 'a'; the first is at a.yaml:2"),
        ("a.yaml", "items:\n  a: {\n  b: c: d\n", "a.yaml:3: not valid YAML"),
        ("a.yaml", "items:\n\ta: {}\n", "a.yaml:2: this line is indented with a tab"),
        ("a.yaml", "items:\n  a:\xa0{}\n", "a.yaml:2: this line has a no-break space"),
        ("a.yaml", "items:\n  a: {name: \x1b}\n", "a.yaml:2: YAML may not hold the character U+001B"),
        ("a.yaml", "items: !!python/object:os.system {}\n", "a.yaml:1: YAML tags such as"),
        ("a.yaml", "items: &a {b: *a}\n", "a.yaml:1: *a needs a complete &a above it"),
        ("a.yaml", "_a: &a x\nitems:\n  *a : {}\n", "a.yaml:3: a key must be plain text"),
        ("a.yaml", "items:\n  ? [a]\n  : {}\n", "a.yaml:2: a key must be plain text"),
        ("a.yaml", f"_a: &a {'[' * 31}{']' * 31}\n_b: [*a]\n", "a.yaml:2: values are nested deeper"),
        ("a.yaml", "itmes: {}\n", "a.yaml:1: unknown section 'itmes'; did you mean 'items'?"),
        ("a.yaml", "items: [a]\n", "a.yaml:1: items must be a mapping"),
        ("a.yaml", "- a\n", "a.yaml:1: a file must be a mapping"),
        ("a.yaml", "items: {a: {max_stack: }}\n", "a.yaml:1: max_stack: it has no value"),
        ("a.yaml", "items: {a: {max_stack: true}}\n", "expected a number, not true"),
        ("a.yaml", "```yaml\nitems: {}\n```\n", "a.yaml:1: remove the code fence"),
        ("a.yaml", LAUGHS, "aliases expand past the limit"),
        (
            "a.yaml",
            f"_a: &a {'x' * 100_000}\n_b: [{'*a,' * 1000}]\n",
            "a.yaml:2: aliases expand past the limit",
        ),
        ("a.yaml", "[" * 40 + "]" * 40, "nested deeper than the limit"),
        ("a.yaml", "[" * 100_000, "nest"),
        ("a.json", "[" * 100_000, "nested deeper than the limit"),
        (
            "a.json",
            '{"items": {\n"a": {},\n"a": {}}}',
            "a.json:3: duplicate key 'a'; the first is at a.json:2",
        ),
        ("a.json", '{"items": {\n"a": {"weight": -1}}}', "a.json:2: items.a.weight: must be greater than or"),
        ("a.json", '{"items": {"a": {"weight": "80%"}}}', "a.json:1: weight: a weight is not a percentage"),
        ("a.json", '{"items"\n:\n{"a\\"],": {\n"wait": 1}}}', "a.json:4: unknown key 'wait'"),
        ("a.json", '{"items": {},}', "a.json:1: not valid JSON: remove the comma"),
        ("a.json", '{"items": {"a": {"weight": NaN}}}', "a.json:1: NaN is not a number"),
        ("a.json", '{"items": {"\\ud800": {}}}', "half of a \\u surrogate pair"),
        ("a.json", b" " * (MOST_BYTES + 1), "a.json: the file is larger than the limit of 16 MiB"),
    ],
    ids=lambda value: str(value[:24]),
)
def test_a_broken_file_is_refused_with_its_place(pack, name, content, message):
    assert message in pack.write(name, content).error()


@pytest.mark.parametrize("name", ["a.yaml", "a.json"])
def test_values_nest_up_to_the_limit_and_no_further(pack, name):
    def nested(depth):
        return f'{{"_a": {"[" * (depth - 1)}{"]" * (depth - 1)}}}'

    assert pack.write(name, nested(32)).warnings() == []
    assert pack.write(name, nested(33)).error() == f"{name}:1: values are nested deeper than the limit of 32"


@pytest.mark.parametrize(("name", "reader"), [("a.yaml", yaml_file), ("a.json", json_file)])
def test_a_file_holds_values_up_to_the_limit_and_no_more(pack, monkeypatch, name, reader):
    monkeypatch.setattr(reader, "MOST_VALUES", 5)
    assert pack.write(name, '{"_a": [1, 2, 3]}').warnings() == []
    assert "more than the limit" in pack.write(name, '{"_a": [1, 2, 3, 4]}').error()
