"""Formatting by column gives the text of formatting each record alone."""

import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.io.probability_column import CODE_SCALE, MISSING_CODE, ProbabilityColumn
from lexcli.io.writers import TextWriter

TEXTS = st.text(st.sampled_from("ab é|=',\"\\\t\n\x1b\x7f\u2028\ud800"), max_size=4)
NUMBERS = st.sampled_from([0, 1, -7, 10**30, 0.0, 1.0, 0.25, 1e-5, 1e16, None])
VALUES = TEXTS | NUMBERS | st.booleans() | st.lists(TEXTS, max_size=2)
COLUMNS = st.one_of(
    st.lists(values, min_size=40, max_size=40)
    for values in (TEXTS, TEXTS | st.none(), st.sampled_from(["a", "=b", None]), NUMBERS, VALUES)
)


def write_batches(output_format, *batches):
    file = io.StringIO()
    writer = TextWriter(file, output_format, [], header=False)
    for batch in batches:
        writer.write(batch)
    writer.close()
    return file.getvalue()


@given(st.sampled_from(["tsv", "csv", "jsonl"]), st.lists(COLUMNS, min_size=1, max_size=2))
def test_batch_equals_single_records(output_format, columns):
    batch = {f"field {index}": column for index, column in enumerate(columns)}
    records = [dict(zip(batch, row, strict=True)) for row in zip(*columns, strict=True)]
    expected = write_batches(output_format, *([record] for record in records))
    assert write_batches(output_format, batch) == expected
    assert write_batches(output_format, records) == expected
    if output_format == "jsonl":
        assert list(map(json.loads, expected.split("\n")[:-1])) == records
        assert expected.replace("\n", "").isprintable()


@pytest.mark.parametrize("output_format", ["tsv", "jsonl"])
def test_probability_column_is_written_as_rounded_floats(output_format):
    column = ProbabilityColumn(np.append(np.arange(CODE_SCALE + 1), MISSING_CODE))
    values = [*np.linspace(0, 1, CODE_SCALE + 1).round(4).tolist(), None]
    assert list(column) == values and column[-1] is None and list(column[1:3]) == values[1:3]
    expected = write_batches(output_format, {"p": values, "q": values})
    assert write_batches(output_format, {"p": column, "q": column}) == expected
