"""The dependency paths between pairs of words in a parsed corpus (Nguyen et al. 2017).

A path runs from one word up to the lowest common ancestor and down to the other. Each node consists
of its lemma, POS tag, dependency relation and distance from that ancestor. The lemmas of the two
endpoints are replaced with X and Y.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

from lexcli.errors import InputError
from lexcli.io.conllu import read_conllu_sentences
from lexcli.io.line_reader import open_input
from lexcli.progress import track_progress
from lexcli.wordnet.normalization import normalize_form

MAX_PATH_LENGTH = 4  # edges
_CONTENT_POS_TAGS = ("NOUN", "VERB", "ADJ", "ADV")

PathNode = tuple[str, str, str, int]
DependencyPath = tuple[PathNode, ...]


def _list_ancestors(token_id: str, heads: Mapping[str, str]) -> list[str]:
    """Return `token_id` followed by at most `MAX_PATH_LENGTH` of its ancestors."""
    ancestors = [token_id]
    while len(ancestors) <= MAX_PATH_LENGTH and heads[ancestors[-1]] in heads:
        ancestors.append(heads[ancestors[-1]])
    return ancestors


def extract_sentence_paths(
    rows: Sequence[Sequence[str]], word_ids: Mapping[str, int]
) -> Iterator[tuple[tuple[int, int], DependencyPath]]:
    """Yield the sorted ids of each two words with the same POS tag, and the path between them.

    Args:
        rows: The CoNLL-U fields of each token of a sentence.
        word_ids: The id of each normalized lemma that can be an endpoint.
    """
    heads = {row[0]: row[6] for row in rows}
    nodes = {
        row[0]: (normalize_form(row[2] if row[2] != "_" else row[1]), row[3], row[7])
        for row in rows
    }
    branches: dict[tuple[str, str], list[list[str]]] = defaultdict(list)  # by ancestor and POS tag
    for token_id, (lemma, pos_tag, _) in nodes.items():
        if pos_tag in _CONTENT_POS_TAGS and lemma in word_ids:
            ancestors = _list_ancestors(token_id, heads)
            for length, ancestor in enumerate(ancestors, 1):
                branches[ancestor, pos_tag].append(ancestors[:length])
    for sibling_branches in branches.values():
        for left, right in combinations(sibling_branches, 2):
            id1, id2 = sorted(word_ids[nodes[branch[0]][0]] for branch in (left, right))
            edge_count = len(left) + len(right) - 2
            # Branches that share their last edge have a lower common ancestor.
            if edge_count <= MAX_PATH_LENGTH and id1 != id2 and left[-2:-1] != right[-2:-1]:
                first, *inner, last = (
                    (*nodes[token_id], abs(depth))
                    for depth, token_id in enumerate(left + right[-2::-1], 1 - len(left))
                )
                yield (id1, id2), (("X", *first[1:]), *inner, ("Y", *last[1:]))


def count_corpus_paths(
    files: Sequence[str], word_ids: Mapping[str, int]
) -> dict[tuple[int, int], Counter[DependencyPath]]:
    """Count the paths between each pair of `word_ids` in the CoNLL-U `files`.

    Raises:
        InputError: A file has malformed lines, or no file contains a path.
    """
    path_counts: dict[tuple[int, int], Counter[DependencyPath]] = defaultdict(Counter)
    for file in files:
        with open_input(file) as reader:
            sentences = read_conllu_sentences(reader, min_cell_count=8)
            for sentence in track_progress(sentences, f"Reading {file}"):
                for pair, path in extract_sentence_paths(sentence.rows, word_ids):
                    path_counts[pair][path] += 1
        if reader.error_count:
            raise InputError(f"{file} has {reader.error_count} bad lines: fix them")
    if not path_counts:
        raise InputError(
            f"{', '.join(files)} has no dependency path between two words of the pairs: "
            "--corpus must be parsed CoNLL-U"
        )
    return path_counts
