"""The similarity term, rounded embeddings, and a pair model as a source of vectors."""

import numpy as np
import pytest
import torch

import lexcli
from lexcli.datasets.labelled_pairs import load_pairs
from lexcli.evaluation.pairs import predict_probabilities
from lexcli.nn.calibration import fit_term_weights
from lexcli.storage.arrays import ArrayFile
from lexcli.storage.model_directory import SHIPPED_MODELS_PATH
from lexcli.training.model_card import write_model_metadata
from lexcli.training.pairs.dataset import PairDatasets
from lexcli.training.pairs.embeddings import normalize_vectors, open_vectors
from lexcli.training.pairs.recipe import PairRecipe
from lexcli.training.pairs.similarity import SimilarityProjection
from lexcli.training.pairs.vector_trainer import VectorTrainer


@pytest.mark.parametrize("bit_count", [8, 2])
def test_exported_similarity_model(synthetic_pairs_directory, tmp_path, bit_count):
    paths = {s: (str(synthetic_pairs_directory / f"{s}.tsv"),) for s in ("train", "dev")}
    recipe = PairRecipe(
        **paths,
        vectors=(str(synthetic_pairs_directory / "words.vec"),),
        expert_count=2,
        embedding_size=16,
        similarity_size=3,
        vector_bit_count=bit_count,
        epoch_count=2,
    )
    trainer = VectorTrainer(recipe, PairDatasets(recipe))
    trainer.fit()
    trainer.export(tmp_path)
    write_model_metadata(tmp_path, recipe, [], {})
    vectors = ArrayFile(tmp_path / "words.npz")["vectors"]
    assert (vectors.shape[1], vectors.max()) == (2 * 5 + 3, 2 ** (bit_count - 1) - 1)
    probabilities = predict_probabilities(lexcli.PairModel.load(tmp_path), trainer.splits.dev)
    np.testing.assert_allclose(probabilities.sum(1), 1, atol=1e-3)  # zero blocks give no NaN
    if bit_count == 8:
        np.testing.assert_allclose(probabilities[:, :2], trainer.predict_probabilities(), atol=0.05)


def test_word_without_a_vector_has_no_similarity():
    vectors = torch.randn(20, 6, generator=torch.Generator().manual_seed(0))
    vectors[0] = 0
    norms = SimilarityProjection(vectors, 3).project_words(vectors).norm(dim=1)
    assert norms.tolist() == pytest.approx([0] + [1] * 19)


def test_term_weights_follow_the_informative_term():
    labels = torch.arange(60) % 3
    terms = torch.stack([torch.zeros(60, 3), torch.eye(3)[labels]], 2)
    assert (fit_term_weights(terms, labels)[:, 1] > 2).all()


def test_pair_model_is_a_source_of_vectors():
    source = open_vectors(str(SHIPPED_MODELS_PATH / "pairs" / "default"), "cpu")
    big, large, unknown = normalize_vectors(source, ["big", "large", "qzxv"])
    assert big @ large > 0.7 and not unknown[:-1].any()


def test_cross_encoder_is_refused_as_a_source_of_vectors():
    with pytest.raises(lexcli.LexcliError, match="has no word vectors"):
        open_vectors(str(SHIPPED_MODELS_PATH / "pairs" / "accurate"), "cpu")


def test_written_dev_has_three_labels():
    assert {pair.label for pair in load_pairs("written-dev")} == {"antonym", "synonym", "neither"}
