"""Building `phrases.npz`, which `senses/multiwords.py` specifies, from a sense-tagged corpus."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from lexcli.senses.multiwords import get_phrase_lemma_id
from lexcli.senses.spans import Span, align_annotations, find_phrases
from lexcli.senses.tokenization import WindowTokenizer
from lexcli.storage.arrays import save_arrays
from lexcli.types import PARTS_OF_SPEECH, PROPER_NAME, PartOfSpeech, Passage
from lexcli.wordnet.morphology import find_entries_with_pos


def _label_phrases(passage: Passage, tokenizer: WindowTokenizer) -> Iterator[tuple[Span, bool]]:
    """Yield each phrase outside names and longer multiwords, and whether it is tagged as one."""
    for window in tokenizer.split_windows(passage.text, split_sentences=False):
        aligned = list(align_annotations(window, passage.annotations or ()))
        pos_by_span = {(start, stop): annotation.pos for annotation, start, stop in aligned}
        name_indices = {
            i for a, start, stop in aligned if a.pos == PROPER_NAME for i in range(start, stop)
        }
        for index in window.core:
            for span in find_phrases(window, index):
                is_nested = any(
                    start <= span.start and span.stop <= stop and (start, stop) != span[:2]
                    for start, stop in pos_by_span
                )
                if not is_nested and name_indices.isdisjoint(range(span.start, span.stop)):
                    yield span, pos_by_span.get(span[:2]) in PARTS_OF_SPEECH


def count_phrases(
    passages: Iterable[Passage], tokenizer: WindowTokenizer, output_path: Path
) -> None:
    """Write how often each WordNet phrase is and is not tagged as a multiword in `passages`.

    A document in which mostly verbs have senses is counted for verbs only.
    """
    joined_counts = Counter[int]()
    apart_counts = Counter[int]()
    for _, group in groupby(passages, lambda passage: passage.id.partition(".")[0]):
        document = list(group)
        tags = [a.pos for passage in document for a in passage.annotations or () if a.sense_keys]
        pos = PartOfSpeech.VERB if 2 * tags.count(PartOfSpeech.VERB) > len(tags) else None
        for passage in document:
            for span, is_joined in _label_phrases(passage, tokenizer):
                if find_entries_with_pos(span.form, pos):
                    counts = joined_counts if is_joined else apart_counts
                    counts[get_phrase_lemma_id(span)] += 1
    lemma_ids = sorted(joined_counts | apart_counts)
    arrays = {
        "lemmas": lemma_ids,
        "joined": [joined_counts[lemma_id] for lemma_id in lemma_ids],
        "apart": [apart_counts[lemma_id] for lemma_id in lemma_ids],
    }
    save_arrays(output_path, arrays)
