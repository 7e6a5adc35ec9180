"""`concordance` and `count`, against `wsd --word`."""

import gzip
import sys
from collections import Counter
from xml.etree import ElementTree

import pytest
from rich.cells import cell_len

from lexcli import progress
from lexcli.cli.search_progress import SearchProgress

WRAPPED_TEXT = """\
The old man walked slowly down to the river and
sat on the grassy bank, where he watched the
water for an hour. He gave up fishing there.

Nothing happened in the village for the rest of
that week, or in the week that followed it.

Two banks raised their interest rates, and he
said that he would very soon be going to be bank-
ing the money in a town. He met Mr. Banks there.
"""
FILES = {
    "wrapped.txt": WRAPPED_TEXT,
    "page.html": "<p>No hit.</p>\n<p>The <b>b</b>ank &amp; its\nloans.</p>\n<pre>bank</pre>",
    "notes.md": "# Notes\n\nThe river **bank** was steep.\n\n    bank = 1\n",
    "rows.csv": "id,text\na,No hit here.\nb,She robbed a bank.\n",
    "rows.jsonl": '{"text": "The bank approved the loan."}\n',
    "tokens.conllu": "# sent_id = s1\n1\tTwo\ttwo\tNUM\t_\t_\t_\t_\t_\t_\n"
    "2\tbanks\tbank\tNOUN\t_\t_\t_\t_\t_\t_\n",
    "tokens.xml": '<corpus><text>\n<sentence id="s"><wf>the</wf><wf>river</wf>'
    '<instance id="t" lemma="bank" pos="NOUN">bank</instance></sentence></text></corpus>',
}


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    directory = tmp_path_factory.mktemp("corpus")
    for name, text in FILES.items():
        (directory / name).write_text(text, encoding="utf-8")
    (directory / "archive.txt.gz").write_bytes(gzip.compress(b"A bank of clouds rose.\n"))
    return directory


@pytest.fixture(autouse=True)
def plain_terminal(monkeypatch):
    for name, value in {"COLUMNS": "80", "LINES": "24", "TERM": "dumb"}.items():
        monkeypatch.setenv(name, value)


def read_records(run_cli, *arguments, **keywords):
    result = run_cli(*arguments, "-f", "jsonl", **keywords)
    assert result.status == 0, result.err
    return result.records


@pytest.mark.parametrize(
    ("word", "options"), [("bank", []), ("banks", ["--pos", "verb"]), ("give up", [])]
)
def test_concordance_equals_wsd_in_every_format(run_cli, corpus, word, options):
    fields = ["file", "id", "start", "end", "sense_key", "gloss", "p", "reason"]
    records = read_records(run_cli, "wsd", "--word", word, "-i", corpus, *options)
    expected = [{name: r[name] for name in fields} for r in records if r["start"] is not None]
    arguments = ["concordance", word, "-i", corpus, "--fields", ",".join(fields), *options]
    assert expected and read_records(run_cli, *arguments) == expected


def test_concordance_has_file_line_and_context(run_cli, corpus):
    path = corpus / "wrapped.txt"
    hits = read_records(run_cli, "concordance", "bank", "-i", path, "--width", 20)
    assert list(hits[0]) == ["file", "line", "left", "word", "right", "sense_id", "gloss", "p"]
    assert list(hits[0].values())[:6] == [
        *(str(path), 2, "sat on the grassy", "bank", ", where he watched"),
        "bank%1:17:01::",
    ]
    assert [hit["line"] for hit in hits] == [2, 8, 9, 10]


def test_each_format_gives_the_line_of_a_hit(run_cli, corpus):
    hits = read_records(run_cli, "concordance", "bank", "-i", corpus)
    lines = {hit["file"].rpartition("/")[2]: hit["line"] for hit in hits}
    names = ["page.html", "notes.md", "rows.csv", "rows.jsonl", "tokens.conllu", "tokens.xml"]
    assert [lines[name] for name in names] == [2, 3, 3, 1, 2, 2]


def test_several_words_give_each_hit_once_in_text_order(run_cli):
    text = "The river bank and the other banks of the river."
    hits = read_records(run_cli, "concordance", "bank", "river", "banks", stdin=text)
    assert [hit["word"] for hit in hits] == ["river", "bank", "banks", "river"]


def test_search_word_overrides_a_word_column(run_cli):
    row = '{"text": "He ran to the bank.", "word": "ran", "pos": "verb"}\n'
    (hit,) = read_records(run_cli, "concordance", "bank", stdin=row)
    assert hit["sense_id"].startswith("bank%1")


@pytest.mark.parametrize("word", [None, "bank"])
def test_counts_equal_those_of_wsd(run_cli, corpus, word):
    records = read_records(run_cli, "wsd", "-i", corpus, *(["--word", word] if word else []))
    arguments = ["count", *([word] if word else []), "-i", corpus, "--fields"]
    counts = read_records(run_cli, *arguments, "lemma,gloss,count,share")
    expected = Counter((r["lemma"], r["gloss"]) for r in records if r["p"] is not None)
    assert {(r["lemma"], r["gloss"]): r["count"] for r in counts} == expected
    assert sum(r["share"] for r in counts if r["lemma"] == "bank") == pytest.approx(1, abs=0.001)
    counts = read_records(run_cli, *arguments, "file,gloss,count", "--by", "file")
    expected = Counter((r["file"], r["gloss"]) for r in records if r["p"] is not None)
    assert {(r["file"], r["gloss"]): r["count"] for r in counts} == expected


def test_inventory_lemma_is_found_in_inflected_forms(run_cli, write_file):
    path = write_file("id,lemma,pos,gloss\nx1,blorft,noun,a small tool for wood\n", "terms.csv")
    text = "He bought two blorfts."
    (record,) = read_records(run_cli, "count", "blorfts", "--inventory", path, stdin=f"{text}\n")
    assert (record["sense_id"], record["count"], record["share"]) == ("x1", 1, 1)
    (hit,) = read_records(run_cli, "concordance", "blorft", "--inventory", path, stdin=text)
    assert (hit["word"], hit["sense_id"]) == ("blorfts", "x1")


def test_terminal_concordance_is_grouped_and_aligned(run_cli):
    text = (
        "The bank approved the loan.\n\n漢字 [b] \x07 She sat on the bank of the river.\n\n"
        "He deposited his money and his salary, as he did each month, at the bank.\n"
    )
    output = run_cli("concordance", "bank", stdin=text, terminal=True).out
    lines = output.splitlines()
    headings = [line.split()[:2] for line in lines if line.startswith("bank%")]
    assert headings == [["bank%1:14:00::", "2"], ["bank%1:17:01::", "1"]]
    hit_lines = [line for line in lines if line.startswith("-:")]
    assert [line[:3] for line in hit_lines] == ["-:1", "-:5", "-:3"]
    assert len({cell_len(line[: line.index(" bank")]) for line in hit_lines}) == 1
    assert max(map(cell_len, lines)) <= 80 and "\x07" not in output


def test_terminal_count_is_a_bar_chart(run_cli):
    text = "The bank approved the loan.\n\n" * 3 + "She sat on the bank of the river.\n"
    lines = run_cli("count", "bank", stdin=text, terminal=True).out.splitlines()
    assert lines[0] == "bank: 4"
    assert [line.count("█") for line in lines if "█" in line] == [12, 4]


@pytest.mark.parametrize("options", [[], ["--by", "file"]])
def test_plot_labels_are_plain_text(run_cli, write_file, tmp_path, options):
    pytest.importorskip("matplotlib")
    label = "$x^{ & <b>$"
    inventory_path = write_file(f"lemma\tgloss\nblorft\t{label}\n", "terms.tsv")
    path = write_file("A blorft lay there.", "_$a_$.txt")
    arguments = ["-i", path, "--inventory", inventory_path, "--plot", tmp_path / "plot.svg"]
    assert run_cli("count", "blorft", *arguments, *options).status == 0
    texts = list(ElementTree.parse(tmp_path / "plot.svg").getroot().itertext())
    assert f"blorft (noun): {label}" in texts


def test_plot_without_matplotlib_names_the_extra(run_cli, monkeypatch, tmp_path):
    monkeypatch.delitem(sys.modules, "lexcli.corpus.plots", raising=False)
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    result = run_cli("count", "bank", "--plot", tmp_path / "plot.png")
    assert result.status == 1 and "'plot' extra" in result.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["count", "bank", "--plot", "plot.txt"], "ending in .png"),
        (["count", "bank", "--fields", "line"], "no field 'line'"),
        (["count", __file__], "use -i"),
        (["concordance", " "], "WORD"),
        (["concordance", "bank", "--pos", "x"], "not a part of speech"),
    ],
)
def test_invalid_option_is_a_usage_error(run_cli, arguments, message):
    result = run_cli(*arguments)
    assert result.status == 2 and message in result.err


def test_absent_word_gives_a_message_and_no_records(run_cli):
    result = run_cli("concordance", "bank", stdin="Nothing here.\n")
    assert (result.status, result.out) == (0, "") and "no occurrence of 'bank'" in result.err


def test_bad_row_is_reported_and_other_hits_are_kept(run_cli, write_file):
    path = write_file('{"text": "A bank."}\n{"text": 1]\n{"text": "Two banks."}\n', "rows.jsonl")
    result = run_cli("concordance", "bank", "-i", path)
    assert (result.status, len(result.rows)) == (1, 2) and "rows.jsonl:2" in result.err


def test_progress_follows_the_input_that_was_read(write_file):
    displayed_steps = []

    def display(steps, _description, _total):
        for step in steps:
            displayed_steps.append(step)
            yield step

    progress.set_progress_display(display)
    paths = [write_file("a" * 100_000, name) for name in ("a.txt", "b.txt")]
    search_progress = SearchProgress(paths)
    with search_progress.open_display(is_visible=True):
        for path in paths:
            search_progress.start_file(str(path))
        search_progress.add_characters(50_000)
        search_progress.update_display()
    progress.set_progress_display(None)
    assert displayed_steps[-1] == 75
