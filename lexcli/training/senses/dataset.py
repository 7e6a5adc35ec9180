"""The data of a sense recipe, as passages and as the examples of one tokenizer."""

import zlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np
from tokenizers import Tokenizer

from lexcli.datasets.tagged import read_tagged_corpus
from lexcli.datasets.untagged import read_untagged_corpus, remove_overlapping_passages
from lexcli.errors import InputError
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.arrays import Array
from lexcli.training.cache import DatasetCache
from lexcli.training.identity import identify_data
from lexcli.training.senses.corpus import Corpus, compute_starts, concatenate_corpora
from lexcli.training.senses.corpus_creation import create_corpus
from lexcli.training.senses.examples import Examples
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.training.senses.sampling import balance_senses, select_by_token_budget
from lexcli.training.senses.tokens import TokenTable
from lexcli.types import InstanceId, Passage

type Preprocessor = Callable[[Examples], Examples]

_HELD_OUT_NAME = "a fifth of the training sentences"


def _hold_out_dev_passages(train_passages: dict[str, list[Passage]]) -> list[Passage]:
    """Remove a fifth of the distinct sentences from `train_passages`, and return them."""
    texts = {passage.text for passages in train_passages.values() for passage in passages}
    if len(texts) < 5:
        raise InputError("there are too few sentences to hold some out: add more, or give --dev")
    shuffled_texts = sorted(texts, key=lambda t: (zlib.crc32(t.encode(errors="replace")), t))
    dev_texts = set(shuffled_texts[::5])
    dev_passages = []
    for source, passages in train_passages.items():
        train_passages[source] = [passage for passage in passages if passage.text not in dev_texts]
        for passage in passages:
            if passage.text in dev_texts:
                annotations = (a._replace(id=f"{source}:{a.id}") for a in passage.annotations or ())
                dev_passages.append(passage._replace(annotations=tuple(annotations)))
    return dev_passages


def _normalize_tagged_texts(passages: Sequence[Passage]) -> list[str]:
    """Return the texts that have a sense key, in a form that ignores case and tokenization."""
    tagged = (p for p in passages if any(a.sense_keys for a in p.annotations or ()))
    return ["".join(filter(str.isalnum, passage.text.casefold())) for passage in tagged]


def _check_targets(name: str, examples: Examples) -> None:
    if not examples.find_targets(examples.single_sentences)[1].any():
        raise InputError(f"{name} has no tagged word with more than one sense")


class SenseDatasets:
    """The training, dev and test data of a recipe.

    Args:
        recipe: Names the data.
        tokenizer: The context encoder's tokenizer.
        cache: Holds passages and examples for later runs.
        name_spellings: Appended to the tokens of the training examples, for the `Augmenter`.
        preprocess_train: Transforms the training examples of both stages together, on first use.
        preprocess_test: Transforms the examples of each dev and test set.

    Attributes:
        train_passages: The tagged training data of both stages, by source.
        dev_passages: The dev sets, by name.
        test_passages: The test sets, by name.
        dev_examples: The examples of each dev set.

    Raises:
        InputError: A dev set or, on first use, the training data has no ambiguous target.
    """

    def __init__(
        self,
        recipe: SenseRecipe,
        tokenizer: Tokenizer,
        cache: DatasetCache,
        *,
        name_spellings: Sequence[str] = (),
        preprocess_train: Preprocessor | None = None,
        preprocess_test: Preprocessor | None = None,
    ) -> None:
        self._recipe = recipe
        self._tokenizer = tokenizer
        self._cache = cache
        self._name_spellings = name_spellings
        self._preprocess_train = preprocess_train
        self._preprocess_test = preprocess_test
        self.train_passages = self._read_corpora(recipe.tagged_sources)
        self.test_passages = self._read_corpora(recipe.test)
        self.dev_passages = self._read_corpora(recipe.dev)
        if not recipe.dev:
            self.dev_passages[_HELD_OUT_NAME] = _hold_out_dev_passages(self.train_passages)
        self.dev_examples = {name: self.create_test_examples(name)[0] for name in self.dev_passages}
        for name, examples in self.dev_examples.items():
            _check_targets(name, examples)

    @property
    def evaluation_passages(self) -> dict[str, list[Passage]]:
        """The dev and test sets, by name."""
        return self.dev_passages | self.test_passages

    def _read_corpora(self, sources: Sequence[str]) -> dict[str, list[Passage]]:
        return {
            source: self._cache.get(
                ("passages", source, identify_data(source)), partial(read_tagged_corpus, source)
            )
            for source in sources
        }

    def _create_corpus(
        self, name: str, passages: list[Passage], **options: bool
    ) -> tuple[Corpus, list[InstanceId]]:
        create = partial(create_corpus, passages, WindowTokenizer(self._tokenizer), **options)
        if not self._recipe.dev:  # a held-out split depends on all the training data
            return create()
        key = (identify_data(name), len(passages), hash(self._tokenizer.to_str()))
        return self._cache.get(key, create, slot=f"corpus of {name}, {options}")

    def _create_train_corpus(self, source: str) -> Corpus:
        passages = self.train_passages.get(source)
        if passages is None:
            held_out_texts = (p.text for ps in self.evaluation_passages.values() for p in ps)
            passages = remove_overlapping_passages(read_untagged_corpus(source), held_out_texts)
        is_distilled = bool(self._recipe.teacher)
        corpus, _ = self._create_corpus(
            source, passages, uses_gold_lemma=False, is_distilled=is_distilled
        )
        if source not in self.train_passages:
            return corpus
        targets = replace(
            corpus.targets,
            source_indices=corpus.targets.source_indices + [*self.train_passages].index(source),
            weights=corpus.targets.weights * self._recipe.get_corpus_weight(source),
        )
        return replace(corpus, targets=targets)

    def _create_examples(self, corpus: Corpus, extra_spellings: Sequence[str] = ()) -> Examples:
        return Examples(
            corpus=corpus,
            tokens=TokenTable([*corpus.vocabulary, *extra_spellings], self._tokenizer),
            sentences=np.arange(len(corpus.sentences.lengths)),
            context_token_count=self._recipe.context_token_count or 0,
        )

    def create_test_examples(self, name: str) -> tuple[Examples, list[InstanceId]]:
        """Return the examples of the dev or test set `name`, and the id of each target."""
        passages = self.evaluation_passages[name]
        corpus, target_ids = self._create_corpus(name, passages, uses_gold_lemma=True)
        examples = self._create_examples(corpus)
        return self._preprocess_test(examples) if self._preprocess_test else examples, target_ids

    def _select_final_stage(self, select_sources: Callable[[Sequence[str]], Examples]) -> Array:
        """Return the sentences of `--finish` and a sample of the first corpus to replay, if any."""
        recipe = self._recipe
        examples = select_sources(recipe.final_stage_data)
        token_count = recipe.replay_token_count or examples.list_sequences().token_counts.sum()
        first_corpus = select_sources(recipe.train[:1])
        if not token_count or recipe.train[0] in recipe.final_stage_data:
            return examples.sentences
        replayed_examples = select_by_token_budget(first_corpus, token_count)
        return np.concatenate([examples.sentences, replayed_examples.sentences])

    @cached_property
    def _stage_examples(self) -> tuple[Examples, Examples]:
        recipe = self._recipe
        corpora = {s: self._create_train_corpus(s) for s in dict.fromkeys(recipe.data_sources)}
        examples = self._create_examples(
            concatenate_corpora([*corpora.values()]), self._name_spellings
        )
        counts = np.array([len(corpus.sentences.lengths) for corpus in corpora.values()])
        source_rows = dict(
            zip(corpora, np.split(examples.sentences, compute_starts(counts)[1:]), strict=True)
        )

        def select_sources(sources: Sequence[str]) -> Examples:
            rows = [np.zeros(0, np.int64), *(source_rows[source] for source in sources)]
            return examples.select_sentences(np.concatenate(rows))

        tagged_examples = select_sources(recipe.main_stage_sources)
        _check_targets(", ".join(self.train_passages), tagged_examples)
        if recipe.max_token_count:
            tagged_examples = select_by_token_budget(tagged_examples, recipe.max_token_count)
        untagged_sources = [s for s in recipe.untagged_data if s not in self.train_passages]
        main_rows = np.concatenate(
            [tagged_examples.sentences, select_sources(untagged_sources).sentences]
        )
        final_rows = self._select_final_stage(select_sources)
        targets = balance_senses(examples.corpus.targets, recipe.class_weight_exponent)
        examples = replace(
            examples,
            corpus=replace(examples.corpus, targets=targets),
            sentences=np.union1d(main_rows, final_rows),
        )
        if self._preprocess_train:
            examples = self._preprocess_train(examples)
        return (
            replace(examples, sentences=main_rows),
            replace(examples, sentences=final_rows if len(final_rows) else main_rows),
        )

    @property
    def train_examples(self) -> Examples:
        """The examples of the main stage."""
        return self._stage_examples[0]

    @property
    def final_stage_examples(self) -> Examples:
        """The examples of `--finish` and `--revision` or, with neither, of the main stage."""
        return self._stage_examples[1]

    def count_overlaps(self) -> dict[str, dict[str, int]]:
        """Return each dev and test set's `sentences`, and its `seen_sentences` in training data."""
        train_texts: set[str] = set()
        for passages in self.train_passages.values():
            train_texts.update(_normalize_tagged_texts(passages))
        overlaps = {}
        for name, passages in self.evaluation_passages.items():
            texts = _normalize_tagged_texts(passages)
            seen_count = sum(text in train_texts for text in texts)
            overlaps[name] = {"seen_sentences": seen_count, "sentences": len(texts)}
        return overlaps
