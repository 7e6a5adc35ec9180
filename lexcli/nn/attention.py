"""Replacing the operators of a traced self-attention block with ONNX's `Attention`.

The fused operator reads its heads in place, which saves four transpositions in each layer. A block
that does not match, such as one with rotary embeddings, is left as traced.
"""

from onnxscript import ir
from onnxscript.rewriter import MatchContext, rewrite
from onnxscript.rewriter.pattern import ANY_VALUE, OpsetPatternBuilder, OrValue, RewriteRule, Var

_SWAP_HEADS_AND_TOKENS = [0, 2, 1, 3]


def _match_empty_mask(op: OpsetPatternBuilder, scores: Var) -> object:
    """Without padding, transformers still adds a mask, which is 0 wherever `position >= 0`."""
    positions = op.Unsqueeze(op.Unsqueeze(op.Range(0, ANY_VALUE, 1), ANY_VALUE), ANY_VALUE)
    is_visible = op.Expand(op.GreaterOrEqual(positions, 0), ANY_VALUE)
    return op.Softmax(op.Add(scores, op.Where(is_visible, 0.0, ANY_VALUE)), axis=-1)


def _match_attention(op: OpsetPatternBuilder, query: Var, key: Var, value: Var) -> object:
    """Match BERT's scaled dot product, or MPNet's, which adds a relative position bias."""

    def split_heads(states: Var, axes: list[int]) -> object:
        return op.Transpose(op.Reshape(states, ANY_VALUE), perm=axes)

    products = op.MatMul(split_heads(query, _SWAP_HEADS_AND_TOKENS), split_heads(key, [0, 2, 3, 1]))
    factor = Var("factor")
    scores = OrValue(
        [op.Mul(products, factor), op.Div(products, factor)], tag_var="exponent", tag_values=[1, -1]
    )
    logits = OrValue([op.Add(scores, Var("bias")), scores])
    weights = op.Softmax(logits, axis=-1, _outputs=["weights"])
    heads = op.MatMul(weights, split_heads(value, _SWAP_HEADS_AND_TOKENS))
    return op.Reshape(op.Transpose(heads, perm=_SWAP_HEADS_AND_TOKENS), ANY_VALUE)


def _get_shape(value: ir.Value) -> list[int | ir.SymbolicDim]:
    return list(value.shape or ())


def _is_self_attention(context: MatchContext, **values: ir.Value) -> bool:
    """Return whether the matched values have the shapes that `Attention` assumes."""
    states = [values["query"], values["key"], values["value"], *context.output_values]
    bias = values.get("bias")
    match _get_shape(values["query"]), _get_shape(values["weights"]):
        case [batch, length, int()] as shape, [weights_batch, int(), *square]:
            return (
                [weights_batch, *square] == [batch, length, length]
                and all(_get_shape(value) == shape for value in states)
                and (bias is None or _get_shape(bias)[2:] == square)
                and values["factor"].const_value is not None
                and values["factor"].shape == ()
            )
    return False


def _create_attention(op: OpsetPatternBuilder, exponent: int, **values: ir.Value) -> object:
    head_count = _get_shape(values["weights"])[1]
    factor = values["factor"].const_value
    assert factor is not None
    return op.Attention(
        *(values.get(name) for name in ("query", "key", "value", "bias")),
        q_num_heads=head_count,
        kv_num_heads=head_count,
        scale=factor.numpy().item() ** exponent,
    )


def fuse_attention(model: ir.Model) -> None:
    """Fuse the attention blocks of `model` in place. Its values must have their traced shapes."""
    # All layers share the mask's nodes, so a match must not remove them.
    remove_mask = RewriteRule(
        _match_empty_mask, lambda op, scores: op.Softmax(scores, axis=-1), remove_nodes=False
    )
    rewrite(model, [remove_mask])
    rewrite(model, [RewriteRule(_match_attention, _create_attention, _is_self_attention)])
