"""Measure inventory senses.

    python benchmarks/inventory.py replace [--model NAME] [CORPUS ...]
    python benchmarks/inventory.py loss [--model NAME] [CORPUS ...]

`replace` takes one random sense of each ambiguous lemma, among those that occur in the corpora
and have two examples in WordNet. It removes those senses from the candidates and adds them back
through an inventory file. It prints the accuracy on their instances, on the other instances of
their lemmas, and on both.

`loss` prints the F1 on plain text with and without the shipped modern senses.
"""

import argparse
import json
import random
import tempfile
from collections import defaultdict
from pathlib import Path

from lexcli.datasets.tagged import read_tagged_corpus
from lexcli.evaluation.senses import SenseTestSet
from lexcli.senses.inventory_scoring import define_wordnet_sense
from lexcli.senses.model import SenseModel
from lexcli.wordnet.database import load_wordnet

DEV_CORPORA = ["semeval2007", "semcor-relabelled:dev"]
EXAMPLE_COUNT = 2
MAX_CANDIDATE_COUNT = 200  # exceeds the number of senses of any word


def select_senses(passages, seed):
    """Return the sense to replace for each entry that has an eligible one."""
    wordnet = load_wordnet()
    senses_by_entry = defaultdict(set)
    for annotation in (a for passage in passages for a in passage.annotations):
        sense = wordnet.find_sense(annotation.sense_keys[0])
        entry = wordnet.get_entry(sense)
        examples = wordnet.get_examples(wordnet.get_synset(sense))
        if len(wordnet.get_senses(entry)) > 1 and len(examples) >= EXAMPLE_COUNT:
            senses_by_entry[entry].add(sense)
    generator = random.Random(seed)
    return {entry: generator.choice(sorted(senses)) for entry, senses in senses_by_entry.items()}


def load_with_senses(model_name, senses, example_count):
    """Return the model with an inventory of `senses`, whose ids are their sense keys."""
    rows = [define_wordnet_sense(sense)._asdict() for sense in senses]
    lines = [json.dumps(row | {"examples": row["examples"][:example_count]}) for row in rows]
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "inventory.jsonl")
        path.write_text("\n".join(lines))
        return SenseModel.load(model_name, inventory=[path])


def predict_ids(model, passages, removed_keys):
    """Return each instance's most probable sense, ignoring the table's `removed_keys`."""
    predictions = {}
    fields = ["id", "sense_id", "sense_key"]
    for record in model.predict(passages, top=MAX_CANDIDATE_COUNT, fields=fields):
        if record["sense_key"] not in removed_keys:
            predictions.setdefault(record["id"], record["sense_id"])
    return predictions


def measure_replacement(model_name, corpora, seed):
    """Print the accuracies with built-in senses, and with inventory senses in their place."""
    wordnet = load_wordnet()
    test_set = SenseTestSet([p for corpus in corpora for p in read_tagged_corpus(corpus)])
    senses = select_senses(test_set.passages, seed)
    keys = set(map(wordnet.get_sense_key, senses.values()))

    def is_affected(annotation):
        return wordnet.get_entry(wordnet.find_sense(annotation.sense_keys[0])) in senses

    passages = [
        passage._replace(annotations=tuple(filter(is_affected, passage.annotations)))
        for passage in test_set.passages
    ]
    gold_keys = {a.id: a.sense_keys for passage in passages for a in passage.annotations}
    subsets = {
        "replaced": [id_ for id_, gold in gold_keys.items() if not keys.isdisjoint(gold)],
        "other": [id_ for id_, gold in gold_keys.items() if keys.isdisjoint(gold)],
        "both": list(gold_keys),
    }
    print(
        f"{len(keys)} senses", *(f"{name} ({len(ids)})" for name, ids in subsets.items()), sep="\t"
    )
    for name, example_count in [("built in", None), ("with examples", EXAMPLE_COUNT), ("gloss", 0)]:
        if example_count is None:
            predictions = predict_ids(SenseModel.load(model_name), passages, ())
        else:
            model = load_with_senses(model_name, senses.values(), example_count)
            predictions = predict_ids(model, passages, keys)
        accuracies = [
            sum(predictions.get(id_) in gold_keys[id_] for id_ in ids) / len(ids)
            for ids in subsets.values()
        ]
        print(name, *(f"{100 * accuracy:.1f}" for accuracy in accuracies), sep="\t", flush=True)


def measure_loss(model_name, corpora):
    """Print each corpus's plain-text F1 without and with the modern senses."""
    model = SenseModel.load(model_name)
    print("corpus", "WordNet only", "with modern senses", "loss", sep="\t")
    for corpus in corpora:
        test_set = SenseTestSet(read_tagged_corpus(corpus))
        scores = []
        for wordnet_only in (True, False):
            predictions = test_set.predict_plain_text(model, wordnet_only=wordnet_only)
            scores.append(100 * test_set.compute_scores("", predictions, strict=True)[0]["f1"])
        scores.append(scores[0] - scores[1])
        print(corpus, *(f"{score:.2f}" for score in scores), sep="\t", flush=True)


def main():
    """Run the measurement that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measurement", choices=["replace", "loss"])
    parser.add_argument("corpora", nargs="*", default=DEV_CORPORA)
    parser.add_argument("--model", default="default")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_intermixed_args()
    if arguments.measurement == "replace":
        measure_replacement(arguments.model, arguments.corpora, arguments.seed)
    else:
        measure_loss(arguments.model, arguments.corpora)


if __name__ == "__main__":
    main()
