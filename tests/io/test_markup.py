import pytest
from hypothesis import given
from hypothesis import strategies as st

from lexcli.io.line_reader import open_input
from lexcli.io.texts import read_passages

HTML = """\t
<!doctype html>
<html><head><style>body{color:red}</style><script>if (a<b) { table("<p>dog") }</script></head>
<body><!-- remark --><p class="lead">She sat on the <b>bank</b> &amp; drank at the caf&eacute;.
<p>Call <code>print</code> in the

  morning.</p><pre><code>key</code> value</pre>
<ul><li>interest</li><li>rates</li></ul></body></html>
"""
MARKDOWN = """---
title: Front matter
---
# Rivers

> She sat on the **bank** &amp; drank at
> the [caf&eacute;](docs/guide.md "link title") with `max_size` and <kbd>key</kbd>.

- ![picture](dog.png) [morning][label] <https://example.com/table>

```python
import os
```

    indented code

| interest | rates |
|---|---|
| a \\| horse | horse |

<div class="note">
Cats &lt;
</div>

[label]: docs/other.md
"""
WORDS = ["sat", "bank", "drank", "café"]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "name, text, expected",
    [
        ("page.html", HTML, [*WORDS, "Call", "morning", "interest", "rates"]),
        ("page.txt", HTML, [*WORDS, "Call", "morning", "interest", "rates"]),
        (
            "page.md",
            MARKDOWN,
            ["Rivers", *WORDS, "morning", "interest", "rates", "horse", "horse", "Cats"],
        ),
    ],
    ids=["html", "html by its start", "markdown"],
)
def test_only_prose_is_tagged_and_offsets_index_the_file(
    run_cli, write_file, name, text, expected, newline
):
    result = run_cli("wsd", "-i", write_file(text.replace("\n", newline), name), "-f", "jsonl")
    records = [record for record in result.records if record["word"]]
    assert [record["word"] for record in records] == expected
    assert len({record["start"] for record in records}) == len(records)
    for record in records:
        assert text[record["start"] : record["end"]] == record["word"].replace("é", "&eacute;")
        assert record["id"] == text.count("\n", 0, record["start"]) + 1


def test_unclosed_code_ends_with_its_block(run_cli):
    result = run_cli("wsd", "-f", "jsonl", stdin="<p>Dogs <code>print</p><p>Cats</p>")
    assert [record["word"] for record in result.records] == ["Dogs", "Cats"]


FRAGMENTS = (
    r"bank <p> </p> <b> <code> </code> <!-- --> &amp; &#; &nbsp & < [ ]( ) ![ ` * _ \ | - > # ```"
)


@given(
    st.lists(
        st.sampled_from([*FRAGMENTS.split(), " ", "\t", "\n", "\n\n", "\n|-|\n"]), max_size=40
    ),
    st.sampled_from(["html", "markdown"]),
)
def test_markup_offsets_index_the_source_text(tmp_path_factory, fragments, format_name):
    text = "".join(fragments)
    path = tmp_path_factory.getbasetemp() / "markup"
    path.write_text(text)
    with open_input(path) as reader:
        for passage in read_passages(reader, format_name):
            if (start := passage.text.find("bank")) >= 0:
                location = passage.offset_map.locate_span(start, start + 4)
                assert text[location.start : location.end] == "bank"
