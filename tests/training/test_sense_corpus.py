"""The array form of sense training data: corpora, sequences, batches and augmentation."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer

from lexcli.datasets.untagged import remove_overlapping_passages
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.model_directory import open_model
from lexcli.training.senses.augmentation import Augmenter
from lexcli.training.senses.collation import collate_sequences
from lexcli.training.senses.corpus import UNKNOWN_JOIN, UNLABELLED, concatenate_corpora
from lexcli.training.senses.corpus_creation import create_corpus
from lexcli.training.senses.examples import Examples
from lexcli.training.senses.sampling import sample_batches
from lexcli.training.senses.tokens import TokenTable
from lexcli.types import CAPITAL, Annotation, Passage
from lexcli.wordnet.database import load_wordnet

RIVER_KEY = "bank%1:17:01::"


@pytest.fixture(scope="module")
def tokenizer():
    return Tokenizer.from_file(str(open_model("senses", "default").path / "tokenizer.json"))


def create_passage(text, word="bank", key=RIVER_KEY, **fields):
    start = text.index(word)
    annotation = Annotation(start, start + len(word), pos="noun", sense_keys=(key,))
    return Passage(text, annotations=(annotation,), **fields)


def create_examples(sources, tokenizer, names=(), **fields):
    corpora = [
        create_corpus(passages, WindowTokenizer(tokenizer), uses_gold_lemma=False)[0]
        for passages in sources
    ]
    corpus = concatenate_corpora(corpora)
    return Examples(
        corpus=corpus,
        tokens=TokenTable([*corpus.vocabulary, *names], tokenizer),
        sentences=np.arange(len(corpus.sentences.lengths)),
        **fields,
    )


def test_batch_has_same_tokens_as_inference(tokenizer):
    texts = ["The BANK's unfathomable bank", "bank"]
    examples = create_examples([[create_passage(text)] for text in texts], tokenizer)
    batch = collate_sequences(examples, examples.list_sequences(), "cpu")
    for row, text in enumerate(texts):
        (window,) = WindowTokenizer(tokenizer).split_windows(text)
        is_token = batch.token_mask[row] > 0
        assert batch.token_ids[row, is_token].tolist() == list(window.token_ids)
        assert batch.cases[row, is_token].tolist() == list(window.cases)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    sources=st.lists(
        st.lists(st.tuples(st.sampled_from([None, "a", "b"]), st.integers(0, 9)), min_size=1),
        min_size=1,
        max_size=3,
    ),
    limit=st.integers(0, 30),
)
def test_batches_hold_each_target_once_and_never_mix_documents(tokenizer, sources, limit):
    words = {None: "none ", "a": "red ", "b": "blue "}
    passages = [
        [create_passage(f"{words[d] * (n + 1)}bank", document=d) for d, n in source]
        for source in sources
    ]
    examples = create_examples(passages, tokenizer, context_token_count=limit)
    rng = np.random.default_rng(0)
    target_indices = []
    for sequences in sample_batches(examples.list_sequences(rng), 40, rng):
        batch = collate_sequences(examples, sequences, "cpu")
        target_indices += batch.target_indices.tolist()
        target_ids = batch.token_ids.flatten()[batch.target_token_indices]
        assert set(target_ids.tolist()) == {tokenizer.token_to_id("bank")}
        gold_senses = batch.candidates[batch.gold_mask[batch.candidate_mask]]
        assert set(gold_senses.tolist()) == {load_wordnet().find_sense(RIVER_KEY)}
        for token_ids in batch.token_ids.tolist():
            forms = tokenizer.decode(token_ids).split()
            assert len(set(forms)) == 2
            assert forms.count("bank") == 1 or (len(forms) <= limit and "none" not in forms)
    assert sorted(target_indices) == list(range(sum(map(len, sources))))


def test_sentences_without_targets_are_context(tokenizer):
    texts = ["We fished.", "It rained."]
    passages = [Passage(text, annotations=(), document="d") for text in texts]
    passages.insert(1, create_passage("The bank was wet.", document="d"))
    examples = create_examples([passages], tokenizer, context_token_count=8)
    assert examples.list_sequences().word_counts.tolist() == [8]


def test_partly_tagged_corpus_labels_only_the_joins_that_it_shows(tokenizer):
    passage = create_passage("a hot dog and ice cream", "hot dog", "hot_dog%1:13:01::")
    labels = create_examples([[passage]], tokenizer).corpus.words.join_labels
    assert labels.tolist() == [UNLABELLED, UNLABELLED, 1, UNLABELLED, UNLABELLED, UNKNOWN_JOIN]


def test_augmentation_substitutes_only_capitalized_names(tokenizer):
    annotations = (Annotation(0, 4, pos="name"), Annotation(5, 9, pos="noun"))
    passage = Passage("John Bank", annotations=annotations)
    examples = create_examples([[passage]], tokenizer, names=["Apple"])
    rng = np.random.default_rng(0)
    texts = set()
    for _ in range(100):
        augmentation = (Augmenter(name_count=1), rng)
        batch = collate_sequences(examples, examples.single_sentences, "cpu", augmentation)
        text = tokenizer.decode(batch.token_ids[0].tolist())
        texts.add(text)
        assert text == "john bank" or batch.cases[0, 1] == CAPITAL
    assert texts == {"john bank", "apple bank"}


def test_untagged_text_that_quotes_held_out_text_is_removed():
    held_out_text = "It 's one , two , three , four , five , six , seven"
    passages = [Passage(f"So it's One two three four five {word}.") for word in ("six", "ten")]
    assert remove_overlapping_passages(passages, [held_out_text]) == passages[1:]
