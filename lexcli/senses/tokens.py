"""Input that is already tokenized. Every target is one token or a run of whole tokens."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from operator import attrgetter

from lexcli.senses.inventory import Inventory
from lexcli.senses.targets import Target, find_annotated_targets
from lexcli.senses.tokenization import Window
from lexcli.types import Passage

_get_start = attrgetter("start")


def align_targets_to_tokens(
    window: Window, passage: Passage, inventory: Inventory, text_targets: Iterable[Target]
) -> Iterator[Target]:
    """Yield `text_targets`, aligned to the annotations if `passage.joins_tokens` is set.

    A token with a lemma or a tag is disambiguated as annotated, unless it is part of a multiword
    or is a term of the user's inventory that its tag would exclude.

    Args:
        window: The context.
        passage: The passage that contains `window`.
        inventory: The senses outside WordNet.
        text_targets: The targets that `window` has as plain text.
    """
    if not passage.joins_tokens:
        yield from text_targets
        return
    all_tokens = passage.annotations or ()
    first_index = bisect_left(all_tokens, window.spans[0][0], key=_get_start)
    stop_index = bisect_left(all_tokens, window.spans[-1][1], key=_get_start)
    tokens = all_tokens[first_index:stop_index]
    token_ends = {token.end for token in tokens}
    annotated_targets = find_annotated_targets(
        window, passage._replace(annotations=tokens), inventory
    )
    annotated_by_start = {target.start: target for target in annotated_targets}
    aligned_by_start = {t.start: t for t in text_targets if t.end in token_ends}
    covered_end = 0
    for token in tokens:
        if token.start < covered_end:
            continue
        target = aligned_by_start.get(token.start)
        annotated = annotated_by_start.get(token.start)
        if not target:
            # An untagged token here is punctuation or a particle, or has other word boundaries.
            is_phrase = annotated and annotated.entries and not annotated.span.form.isalnum()
            target = annotated if token.pos or is_phrase else None
        elif target.end == token.end and (token.pos or token.lemma):
            is_term = any(not sense.is_shipped for sense in target.inventory_senses)
            is_resolved = annotated and (annotated.entries or annotated.inventory_senses)
            target = target if is_term and not is_resolved else annotated
        if target:
            covered_end = target.end
            yield target
