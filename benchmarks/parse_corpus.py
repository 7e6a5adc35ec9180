"""Write English text as CoNLL-U, tagged and parsed by a spaCy model.

    python benchmarks/parse_corpus.py en_core_web_lg [CORPUS...] > corpus.conllu

The first argument is the model's name or directory. The default corpora are SemCor, MASC and
WordNet's glosses, which together are the corpus for `--arch antsynnet`.
"""

import sys
from collections.abc import Iterator

import spacy

from lexcli.datasets.tagged import read_tagged_corpus
from lexcli.wordnet.database import load_wordnet


def _read_texts(corpus_names: list[str]) -> Iterator[str]:
    for name in corpus_names or ["semcor", "masc"]:
        yield from (passage.text for passage in read_tagged_corpus(name))
    if not corpus_names:
        wordnet = load_wordnet()
        for synset in range(len(wordnet.lexfiles)):
            yield wordnet.get_definition(synset)
            yield from wordnet.get_examples(synset)


if __name__ == "__main__":
    pipeline = spacy.load(sys.argv[1], exclude=["ner"])
    for document in pipeline.pipe(" ".join(text.split()) for text in _read_texts(sys.argv[2:])):
        for token in document:
            head = 0 if token.head == token else token.head.i + 1
            fields = token.i + 1, token.text, token.lemma_, token.pos_, token.tag_
            print(*fields, "_", head, token.dep_, "_", "_", sep="\t")
        print()
