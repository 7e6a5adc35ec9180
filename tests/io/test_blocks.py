"""Bulk parsing gives the rows of the row parser, whatever lines it meets."""

import io
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lexcli.errors import InputError
from lexcli.io.line_reader import LineReader
from lexcli.io.pairs import PairBlock, ReadOptions, read_pair_blocks

CELLS = [
    *["hot", "cold", "ice cream", "7"] * 6,
    *["", " ", " up ", "\xa0up", "é", "\udce9", "'=a", "'tis", ",", ";", "\0", "Word 1", "word2"],
    *['"a"', '" a "', '""', '"a,b"', '"a\tb"', '"a""b"', '"a" ', ' "a"', '"', 'a"b', '"a"b', '","'],
    *['"a', 'b"', '"a\nb"', '"a\nhot,cold\nb"', '"\'=a"', "\n", 'a"b,"c'],
]
JSON_VALUES = [
    *['"hot"', '" cold"'] * 8,
    *['""', '" "', "7", "-0", "1e999", "NaN", "null", "[1]", '{"a": 1}', '"\\ud800"', '"\udce9"'],
    *["1" * 30, "0.1", "[" * 101 + "]" * 101, '"' + "[" * 300 + '"', "tru", "1},", '"a"} {"b": 1'],
]
JSON_KEYS = [*[("word1", "word2", "n")] * 8, ("word2", "word1"), ("w1", "w2", "n"), ("n",), ()]


def read_items(text, block_size, **options):
    stream = io.BytesIO(text.encode(errors="surrogateescape"))
    reader = LineReader(stream, "input", "utf-8", is_seekable=True)
    return list(read_pair_blocks(reader, ReadOptions(**options), block_size))


def read_flattened_rows(text, block_size, **options):
    rows = []
    try:
        items = read_items(text, block_size, **options)
    except InputError as error:
        return str(error)
    for item in items:
        if not isinstance(item, PairBlock):
            rows.append((item.word1, item.word2, [*item.extra_columns.items()], item.error_message))
            continue
        for index, pair in enumerate(zip(item.first_words, item.second_words, strict=True)):
            extra_cells = [(name, cells[index]) for name, cells in item.extra_columns.items()]
            rows.append((*pair, extra_cells, None))
    return rows


@settings(max_examples=300)
@given(
    delimiter=st.sampled_from("\t,; "),
    header=st.sampled_from([[], ["word1", "word2"], ["id", "word1", "word2"]]),
    rows=st.lists(st.lists(st.sampled_from(CELLS), min_size=2, max_size=4), max_size=12),
    plain_row_count=st.sampled_from([1, 200]),
)
def test_table_blocks_equal_single_rows(delimiter, header, rows, plain_row_count):
    plain_rows = [["7", "up", "down"][-len(header or "ab") :]] * plain_row_count
    text = "".join(f"{delimiter.join(row)}\n" for row in [header, *plain_rows, *rows])
    expected = read_flattened_rows(text, 0, delimiter=delimiter)
    assert read_flattened_rows(text, 3, delimiter=delimiter) == expected


@settings(max_examples=200)
@given(
    st.lists(
        st.tuples(st.sampled_from(JSON_KEYS), st.tuples(*[st.sampled_from(JSON_VALUES)] * 3)),
        max_size=12,
    )
)
def test_json_blocks_equal_single_rows(rows):
    lines = [json.dumps({"word1": "up", "word2": "down", "n": 1})]
    for keys, values in rows:
        members = [f'"{key}": {value}' for key, value in zip(keys, values, strict=False)]
        lines.append("{" + ", ".join(members) + "}")
    text = "\n".join([*lines, ""])
    assert read_flattened_rows(text, 3) == read_flattened_rows(text, 0)


@pytest.mark.parametrize(
    "regular_line, irregular_line",
    [
        ("hot\tcold", '"hot\tcold'),
        ("hot,cold", "hot"),
        ('"hot","cold, icy"', '"hot","cold\nicy"'),
        ('{"word1": "hot", "word2": "cold"}', '{"word1": "hot", "word2": NaN}'),
    ],
)
def test_irregular_line_leaves_the_other_lines_in_blocks(regular_line, irregular_line):
    regular_lines = [regular_line] * 100
    text = "\n".join([*regular_lines, irregular_line, *regular_lines, ""])
    blocks = [item for item in read_items(text, 1000) if isinstance(item, PairBlock)]
    assert sum(len(block.first_words) for block in blocks) >= 198


@pytest.mark.parametrize("is_json", [False, True])
def test_short_rows_of_a_wide_table_take_little_memory(is_json):
    names = ["word1", "word2", *map(str, range(1900))]
    text = ",".join(names) + "\n" + "a,b\n" * 3000
    if is_json:
        text = json.dumps(dict.fromkeys(names, "a")) + '\n{"word1": "a", "word2": "b"}' * 3000
    tracemalloc.start()
    rows = read_flattened_rows(text, 1000)
    _, peak_size = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(rows) == 3000 + is_json and peak_size < 10_000_000
