"""The baseline systems of the speed benchmark."""

import os
import sys
from functools import cache
from itertools import batched

import torch
import transformers
from nltk.wsd import lesk
from timing import measure_process, time_call
from torch import nn

from lexcli.datasets.tagged import read_tagged_corpus
from lexcli.evaluation.senses import SenseTestSet
from lexcli.nn.huggingface import load_encoder

_LESK_SCRIPT = "from nltk.wsd import lesk; lesk('review the report'.split(), 'review')"
PYWSD_SCRIPT = "from pywsd.lesk import simple_lesk; simple_lesk('review the report', 'review')"
_BERT = "google-bert/bert-base-uncased"
_NLTK_POS_TAGS = {"noun": "n", "verb": "v", "adj": "a", "adv": "r"}

torch.set_num_threads(os.process_cpu_count())  # as lexcli does, whatever OMP_NUM_THREADS says


@cache
def _load_bert() -> tuple[nn.Module, list[transformers.BatchEncoding]]:
    tokenizer, _ = load_encoder(_BERT)
    texts = [passage.text for passage in read_tagged_corpus("ALL")]
    sequences = sorted(tokenizer(texts)["input_ids"], key=len)
    batches = [
        tokenizer.pad({"input_ids": batch}, return_tensors="pt") for batch in batched(sequences, 16)
    ]
    return transformers.AutoModel.from_pretrained(_BERT).eval(), batches


def time_bert() -> float:
    """Return the seconds that bert-base-uncased takes on ALL, in length-sorted batches of 16."""
    bert, batches = _load_bert()

    def encode_batches() -> None:
        for batch in batches:
            bert(**batch)

    with torch.inference_mode():
        bert(**batches[-1])  # warm-up
        return time_call(encode_batches)


class NaiveMixtureOfExperts(nn.Module):
    """An unvectorized MoE-ASD, with one module per expert."""

    def __init__(self, expert_count: int = 256) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(300, 4) for _ in range(expert_count))
        self.experts = nn.ModuleList(
            nn.Sequential(nn.Linear(10, 20), nn.ReLU(), nn.Linear(20, 1))
            for _ in range(expert_count)
        )
        self.gate = nn.Linear(300, expert_count, bias=False)

    def forward(
        self, first: torch.Tensor, second: torch.Tensor, prefix: torch.Tensor
    ) -> torch.Tensor:
        """Return one antonymy logit per pair."""
        scores = []
        for projection, expert in zip(self.projections, self.experts, strict=True):
            salient1 = projection(first)
            salient2 = projection(second)
            cosine = torch.cosine_similarity(salient1, salient2)[:, None]
            features = [salient1 + salient2, (salient1 - salient2).abs(), cosine, prefix]
            scores.append(expert(torch.cat(features, 1)))
        return (self.gate(first + second).softmax(1) * torch.cat(scores, 1)).sum(1, keepdim=True)


def create_random_batch(batch_size: int) -> tuple[torch.Tensor, ...]:
    """Return inputs for a mixture of experts."""
    return torch.randn(batch_size, 300), torch.randn(batch_size, 300), torch.ones(batch_size, 1)


def time_naive_experts(pair_count: int) -> float:
    """Return the seconds that `NaiveMixtureOfExperts` needs, extrapolated from batches of 1,024."""
    inputs = create_random_batch(1024)
    network = NaiveMixtureOfExperts()
    with torch.inference_mode():
        return pair_count / 1024 * time_call(lambda: network(*inputs), 15)


def time_lesk() -> float:
    """Return the seconds that a new process takes for one prediction of NLTK's Lesk."""
    return measure_process(sys.executable, "-c", _LESK_SCRIPT).seconds


def predict_with_lesk(test_set: SenseTestSet) -> dict[str, list[str]]:
    """Return the sense keys that NLTK's Lesk predicts, given each target's lemma and POS."""
    return {
        target.id: [
            lemma.key() for lemma in synset.lemmas() if lemma.name().lower() == target.lemma
        ]
        for passage in test_set.passages
        for target in passage.annotations
        if (synset := lesk(passage.text.split(), target.lemma, _NLTK_POS_TAGS[target.pos]))
    }
