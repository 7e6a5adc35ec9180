"""The methods of sense training: full, frozen-gloss, distillation, and two kinds of adaptation.

A builder creates the network and datasets, and resolves the recipe's unset hyperparameters.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.optim import Adam, AdamW, Optimizer, SparseAdam

from lexcli.errors import UsageError
from lexcli.nn.adapter_file import load_adapter
from lexcli.nn.context_encoder import ContextEncoder
from lexcli.nn.devices import choose_device, use_fast_attention
from lexcli.nn.hub import identify_encoder
from lexcli.nn.huggingface import extract_backend_tokenizer, load_encoder
from lexcli.nn.lora import create_encoder_config, read_encoder_config
from lexcli.senses.table import SENSE_TABLE_FILE, SenseTable
from lexcli.storage.model_directory import ADAPTER_FILE, ModelDirectory, open_model
from lexcli.training.cache import DatasetCache
from lexcli.training.pruning import drop_layers, find_feed_forward_layers
from lexcli.training.senses.augmentation import Augmenter
from lexcli.training.senses.common_words import list_name_spellings
from lexcli.training.senses.dataset import Preprocessor, SenseDatasets
from lexcli.training.senses.export import export_adapted_model, export_model
from lexcli.training.senses.frozen_glosses import FrozenGlossEncoder
from lexcli.training.senses.gloss_encoder import GlossEncoder, GlossTokens
from lexcli.training.senses.network import BiEncoder, SenseEncoder
from lexcli.training.senses.recipe import SenseRecipe
from lexcli.training.senses.saved_encoder import SavedEncoder
from lexcli.training.senses.sense_encoders import TableSenseEncoder
from lexcli.training.senses.target_encoders import CachedTargetEncoder, TransformerTargetEncoder
from lexcli.training.senses.teacher import Teacher
from lexcli.training.senses.trainer import Hyperparameters, SenseTrainer

# BEM's learning rate, and about its four sentences per step.
_FULL_DEFAULTS = Hyperparameters(epoch_count=3, learning_rate=1e-5, batch_token_count=128)
_FROZEN_ENCODER_DEFAULTS = replace(_FULL_DEFAULTS, learning_rate=1e-3, batch_token_count=1024)
_FIXED_SENSE_DEFAULTS = replace(_FULL_DEFAULTS, learning_rate=2e-4, batch_token_count=1024)
# On 300 sentences of one MASC document, rates of 0.03, 0.1 and 0.3 took the rest of it from 68 F1
# to 83, 87 and 89, and SemEval-2007 from 69 to 69, 65 and 65.
_ADAPTATION_DEFAULTS = Hyperparameters(epoch_count=12, learning_rate=0.1, batch_token_count=1024)
_PRIOR_LEARNING_RATE = 3e-3
_OFFSET_LEARNING_RATE = 1e-3
# With Adam's default epsilon, a rare sense takes a full step however small its gradient. Offsets
# then grew as large as the gloss vectors, and dev accuracy stalled after one epoch.
# Epsilon is this divided by the tokens of a step, as each target's gradient is.
_OFFSET_EPSILON = 0.23
_ADAPTATION_EPSILON = 0.1
# On 900,000 targets, the map took SemEval-2007's ambiguous words from 73.7% to 74.8%.
_MAP_LEARNING_RATE = 3e-4


@dataclass(frozen=True, kw_only=True)
class Training:
    """A trainer, and the function that writes its network's inference files into a directory."""

    trainer: SenseTrainer
    export: Callable[[Path], None]


def _resolve_hyperparameters(recipe: SenseRecipe, defaults: Hyperparameters) -> Hyperparameters:
    return Hyperparameters(
        epoch_count=defaults.epoch_count if recipe.epoch_count is None else recipe.epoch_count,
        learning_rate=recipe.learning_rate or defaults.learning_rate,
        batch_token_count=recipe.batch_token_count or defaults.batch_token_count,
    )


def _create_optimizers(network: BiEncoder, hyperparameters: Hyperparameters) -> list[Optimizer]:
    """Return AdamW for the dense parameters, and SparseAdam for any sense offsets."""
    groups: dict[str, list[Tensor]] = {"encoders": [], "heads": [], "offsets": []}
    for name, parameter in network.named_parameters():
        if not parameter.requires_grad:
            continue
        if name == "senses.offsets.weight":
            groups["offsets"].append(parameter)
        elif name.startswith(("priors", "context.token_encoder.tags")):
            groups["heads"].append(parameter)
        else:
            groups["encoders"].append(parameter)
    dense_groups = [
        {"params": groups["encoders"], "lr": hyperparameters.learning_rate},
        {"params": groups["heads"], "lr": _PRIOR_LEARNING_RATE, "weight_decay": 0.0},
    ]
    optimizers: list[Optimizer] = [AdamW(dense_groups, fused=True)]
    if groups["offsets"]:
        epsilon = _OFFSET_EPSILON / hyperparameters.batch_token_count
        optimizers.append(SparseAdam(groups["offsets"], _OFFSET_LEARNING_RATE, eps=epsilon))
    return optimizers


class _FineTuning:
    """The steps that are common to the builders that train a Hugging Face encoder."""

    def __init__(
        self, recipe: SenseRecipe, cache: DatasetCache, device: str, encoder_name: str | None = None
    ) -> None:
        tokenizer, self.encoder = load_encoder(encoder_name or recipe.encoder)
        if recipe.encoder_layer_count:
            drop_layers(self.encoder, recipe.encoder_layer_count)
        if recipe.pruned_width:  # raises for an invalid width before training, not after it
            find_feed_forward_layers(self.encoder, recipe.pruned_width)
        self.tokenizer = extract_backend_tokenizer(tokenizer)
        self._mask_token_id = tokenizer.mask_token_id or tokenizer.unk_token_id or 0
        self._recipe = recipe
        self._cache = cache
        self._device = device

    def create_context_encoder(
        self, output_size: int | None, state_cache: dict[bytes, Tensor] | None = None
    ) -> ContextEncoder:
        recipe = self._recipe
        config = create_encoder_config(
            recipe.encoder,
            output_size=output_size,
            trained_layer_count=recipe.trained_layer_count,
            adapter_rank=recipe.adapter_rank,
        )
        return ContextEncoder(self.encoder, config, state_cache)

    def create_training(
        self,
        context: ContextEncoder,
        senses: SenseEncoder,
        defaults: Hyperparameters,
        *,
        uses_cosine: bool,
        preprocess_train: Preprocessor | None = None,
    ) -> Training:
        recipe = self._recipe
        name_spellings = list_name_spellings(self.tokenizer)
        datasets = SenseDatasets(
            recipe,
            self.tokenizer,
            self._cache,
            name_spellings=name_spellings,
            preprocess_train=preprocess_train,
        )
        use_fast_attention(self.encoder, self._device)
        targets = TransformerTargetEncoder(context, uses_cosine=uses_cosine)
        network = BiEncoder(targets, senses, len(datasets.train_passages), uses_cosine=uses_cosine)
        hyperparameters = _resolve_hyperparameters(recipe, defaults)
        trainer = SenseTrainer(
            recipe=recipe,
            network=network.to(self._device),
            datasets=datasets,
            hyperparameters=hyperparameters,
            augmenter=Augmenter(
                name_count=len(name_spellings),
                mask_probability=recipe.mask_probability,
                mask_token_id=self._mask_token_id,
            ),
            create_optimizers=partial(_create_optimizers, network, hyperparameters),
            device=self._device,
        )
        export = partial(export_model, trainer, context, self.tokenizer)
        return Training(trainer=trainer, export=export)

    def create_fixed_table_training(
        self, context: ContextEncoder, table: SenseTable, preprocess: Preprocessor | None = None
    ) -> Training:
        training = self.create_training(
            context,
            TableSenseEncoder(table),
            _FIXED_SENSE_DEFAULTS,
            uses_cosine=table.uses_cosine,
            preprocess_train=preprocess,
        )
        training.trainer.network.priors.data.copy_(torch.tensor(table.prior_weights))
        return training


def _build_full(recipe: SenseRecipe, cache: DatasetCache, device: str) -> Training:
    """Train a context encoder and a gloss encoder, as the papers do."""
    fine_tuning = _FineTuning(recipe, cache, device)
    identity = identify_encoder(recipe.encoder)
    context_states = cache.get(identity, dict[bytes, Tensor], slot="context states")
    gloss_states = cache.get(identity, dict[GlossTokens, Tensor], slot="gloss states")
    context = fine_tuning.create_context_encoder(None, context_states)
    senses = GlossEncoder(recipe, context, gloss_states)
    defaults = _FROZEN_ENCODER_DEFAULTS if recipe.trained_layer_count == 0 else _FULL_DEFAULTS
    return fine_tuning.create_training(context, senses, defaults, uses_cosine=False)


def _build_frozen_gloss(recipe: SenseRecipe, cache: DatasetCache, device: str) -> Training:
    """Train a context encoder against gloss embeddings that are fixed within an epoch."""
    assert recipe.frozen_gloss_encoder
    fine_tuning = _FineTuning(recipe, cache, device)
    context = fine_tuning.create_context_encoder(recipe.vector_size)
    senses = FrozenGlossEncoder(
        recipe.frozen_gloss_encoder,
        recipe.vector_size,
        device,
        keeps_transformer=bool(recipe.gloss_pass_count),
    )
    context.project.load_state_dict(senses.fit_projection(recipe.encoder, device))
    return fine_tuning.create_training(context, senses, _FIXED_SENSE_DEFAULTS, uses_cosine=True)


def _build_distillation(recipe: SenseRecipe, cache: DatasetCache, device: str) -> Training:
    """Train a context encoder on a teacher's outputs, against the teacher's sense table."""
    assert recipe.teacher
    fine_tuning = _FineTuning(recipe, cache, device)
    teacher = Teacher(recipe.teacher, device)
    context = fine_tuning.create_context_encoder(teacher.table.vectors.shape[1])
    # Only distillation supervises every token, which the token embeddings need in order to train.
    is_partial = recipe.trained_layer_count or recipe.adapter_rank
    fine_tuning.encoder.get_input_embeddings().requires_grad_(not is_partial)
    return fine_tuning.create_fixed_table_training(context, teacher.table, teacher.label_examples)


def _load_sense_table(
    recipe: SenseRecipe, base_model: ModelDirectory, table_model: ModelDirectory
) -> SenseTable:
    """Return the table of `table_model`, which must fit the encoder of `base_model`."""
    tables = [SenseTable(m.get_verified_path(SENSE_TABLE_FILE)) for m in (table_model, base_model)]
    actual, expected = (
        f"{table.vectors.shape[1]} dimensions, {'cosine' if table.uses_cosine else 'dot product'}"
        for table in tables
    )
    if actual != expected:
        raise UsageError(
            f"--sense-table {recipe.sense_table_model} ({actual}) does not fit --from "
            f"{recipe.base_model} ({expected}): give two models that share a vector space"
        )
    return tables[0]


def _build_adapter_training(recipe: SenseRecipe, cache: DatasetCache, device: str) -> Training:
    """Train the adapter of a saved model further, against a fixed sense table."""
    assert recipe.base_model
    base_model = open_model("senses", recipe.base_model)
    if ADAPTER_FILE not in base_model.manifest.files:
        raise UsageError(
            f"--from {recipe.base_model} has no adapter: remove --train-adapter, "
            "or give a model that was trained with --adapter, such as accurate"
        )
    table_model = open_model("senses", recipe.sense_table_model or recipe.base_model)
    table = _load_sense_table(recipe, base_model, table_model)
    if not recipe.context_token_count:
        base_table = SenseTable(base_model.get_verified_path(SENSE_TABLE_FILE))
        recipe = replace(recipe, context_token_count=base_table.context_token_count or None)
    adapter_path = base_model.get_verified_path(ADAPTER_FILE)
    config = read_encoder_config(adapter_path)
    fine_tuning = _FineTuning(recipe, cache, device, config.base)
    context = ContextEncoder(fine_tuning.encoder, config)
    load_adapter(context, adapter_path)
    return fine_tuning.create_fixed_table_training(context, table)


def _create_adaptation_optimizers(
    network: BiEncoder,
    datasets: SenseDatasets,
    hyperparameters: Hyperparameters,
    batch_sentence_count: int | None,
) -> list[Optimizer]:
    """Return Adam for the priors and the linear map, and SparseAdam for the sense offsets."""
    learning_rate = hyperparameters.learning_rate
    examples = datasets.train_examples
    sequences = examples.list_sequences()
    if not network.uses_cosine:  # targets are not unit vectors, so offsets need smaller steps
        assert examples.target_vectors is not None
        vectors = examples.target_vectors[examples.find_targets(sequences)[0]]
        learning_rate /= float(np.linalg.norm(vectors.astype(np.float32), axis=1).mean())
    step_token_count: float = hyperparameters.batch_token_count
    if batch_sentence_count:
        step_token_count = batch_sentence_count * sequences.token_counts.mean()
    dense_groups = [
        {"params": [network.priors], "lr": _PRIOR_LEARNING_RATE},
        {"params": [network.get_parameter("context.residual")], "lr": _MAP_LEARNING_RATE},
    ]
    offsets = network.get_parameter("senses.offsets.weight")
    epsilon = _ADAPTATION_EPSILON / step_token_count
    return [Adam(dense_groups), SparseAdam([offsets], learning_rate, eps=epsilon)]


def _build_adaptation(recipe: SenseRecipe, cache: DatasetCache, device: str) -> Training:
    """Train the sense table of a saved model, on context vectors that are computed once."""
    assert recipe.base_model
    base_model = open_model("senses", recipe.base_model)
    table_model = open_model("senses", recipe.sense_table_model or recipe.base_model)
    table = _load_sense_table(recipe, base_model, table_model)
    encoder = SavedEncoder(base_model, device)
    datasets = SenseDatasets(
        recipe,
        encoder.tokenizer,
        cache,
        preprocess_train=encoder.attach_target_vectors,
        preprocess_test=encoder.attach_target_vectors,
    )
    context = CachedTargetEncoder(table.vectors.shape[1], uses_cosine=table.uses_cosine)
    # The map changes the scores of every word, so it needs a target for each of its parameters.
    target_count = (
        len(datasets.train_examples.corpus.targets.starts) if recipe.tagged_sources else 0
    )
    context.requires_grad_(target_count >= context.residual.numel())
    senses = TableSenseEncoder(table, is_trainable=True)
    corpus_count = max(1, len(datasets.train_passages))
    network = BiEncoder(context, senses, corpus_count, uses_cosine=table.uses_cosine).to(device)
    network.priors.requires_grad_().data[:] = torch.tensor(table.prior_weights, device=device)
    hyperparameters = _resolve_hyperparameters(recipe, _ADAPTATION_DEFAULTS)
    trainer = SenseTrainer(
        recipe=recipe,
        network=network,
        datasets=datasets,
        hyperparameters=hyperparameters,
        augmenter=None,
        create_optimizers=partial(
            _create_adaptation_optimizers,
            network,
            datasets,
            hyperparameters,
            recipe.batch_sentence_count,
        ),
        device=device,
    )
    rows = torch.arange(len(table.row_ids), device=device)
    export = partial(
        export_adapted_model,
        trainer,
        compute_vectors=lambda: context.fold_into(senses.compute_rows(rows)),
        base_model=base_model,
        table_model=table_model,
    )
    return Training(trainer=trainer, export=export)


def build_training(recipe: SenseRecipe, cache: DatasetCache) -> Training:
    """Seed torch, read the recipe's data, and create its untrained network."""
    device = choose_device(recipe.device)
    torch.manual_seed(recipe.seed)
    if recipe.trains_adapter:
        return _build_adapter_training(recipe, cache, device)
    if recipe.base_model:
        return _build_adaptation(recipe, cache, device)
    if recipe.teacher:
        return _build_distillation(recipe, cache, device)
    if recipe.frozen_gloss_encoder:
        return _build_frozen_gloss(recipe, cache, device)
    return _build_full(recipe, cache, device)
