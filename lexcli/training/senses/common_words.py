"""The common words that replace proper nouns in training."""

from tokenizers import Tokenizer

from lexcli.senses.words import AUXILIARIES, FUNCTION_WORDS
from lexcli.types import PartOfSpeech
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries


def _is_plausible_name(form: str) -> bool:
    """Return whether `form` is attested mostly as a noun, or an uninflected verb or adjective."""
    wordnet = load_wordnet()
    entry = max(find_entries(form), key=wordnet.get_tag_count)
    if len(form) < 3 or form in FUNCTION_WORDS or wordnet.get_lemma(entry) in AUXILIARIES:
        return False
    pos = wordnet.get_pos(entry)
    is_base_form = wordnet.get_lemma(entry) == form and pos != PartOfSpeech.ADVERB
    return bool(wordnet.get_tag_count(entry)) and (is_base_form or pos == PartOfSpeech.NOUN)


def list_name_spellings(tokenizer: Tokenizer) -> list[str]:
    """Return the capitalized words of the vocabulary that could name a person or a company."""
    tokens = tokenizer.decode_batch([[token_id] for token_id in range(tokenizer.get_vocab_size())])
    forms = sorted({token.strip().lower() for token in tokens})
    return [
        form.capitalize()
        for form in forms
        if form.isalpha() and find_entries(form) and _is_plausible_name(form)
    ]
