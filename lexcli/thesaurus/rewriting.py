"""Substituting a candidate for a word, with matching inflection, case, article and possessive."""

import re

from lexcli.thesaurus.index import ThesaurusIndex
from lexcli.thesaurus.inflection import identify_forms, inflect_lemma
from lexcli.thesaurus.occurrences import Occurrence
from lexcli.types import SenseId
from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries, find_entries_with_pos
from lexcli.wordnet.normalization import normalize_form, normalize_hyphens

_LOOKBEHIND_LENGTH = 80  # characters before the word in which its grammar is looked for
_ADVERBS = r"not|never|ever|already|just|also|always|often|still|then|all|both|\w+ly"
_PARTICIPLE_CUE = re.compile(
    r"(?:\b(?:ha(?:ve|s|d|ving)|be(?:en|ing)?|am|is|are|was|were|gets?|getting|got|a|an|the)"
    rf"(?:n't)?|'(?:ve|s|d|re|m))\s+(?:(?:{_ADVERBS}|i|you|he|she|it|we|they)\s+){{0,2}}$"
    # In a question, the whole subject follows the auxiliary: "Has the council started?"
    r"|(?:^|[.?!\"“])\s*(?:(?:wh\w+|how)\s+)?(?:ha(?:ve|s|d)|is|are|was|were)(?:n't)?"
    r"(?:\s+(?!wh|how\b|that\b|because\b)[\w'-]+){1,4}\s+$"
)
_AGENT = re.compile(r"\s+by\b(?!\s+\w+ing\b)", re.IGNORECASE)
_INFINITIVE_CUE = re.compile(
    r"(?:\b(?:do|does|did|can|cannot|[cw]ould|should|will|shall|may|might|must|let"
    r"|help|made|makes?)|n't|'ll)(?:\s+[\w'-]+){0,3}\s+$"
)
_LAST_WORD = re.compile(rf"([\w-]+)\s+(?:(?:{_ADVERBS})\s+)?$")
_POSSESSIVE = re.compile(r"['’](?:s\b|(?=\s+\w))", re.IGNORECASE)
_OPEN_QUOTE = re.compile(r"(?<!\w)['‘][^'’]{0,200}$")
_PLURAL_NOUNS = ("people", "police", "cattle", "folk")  # lemmas that take a plural verb
_ANIMATE_LEXFILES = (5, 18)  # noun.animal, noun.person
_SUBJECT = re.compile(rf"\b(i|you|he|she|it|we|they)\s+(?:(?:{_ADVERBS})\s+)?$")
_ARTICLE = re.compile(r"(?<![\w'’-])(an?)(\s+[\"'“‘(]?)$", re.IGNORECASE)
_VOWEL_SOUND = re.compile(
    r"(?!e[uw]|onc?e\b|onetime|uni(?![mnd]|ll|ss)|unanim|u[bkrstv][aeiou])[aeiou]"
    r"|h(?:our|onest|ono|eir)"
)
_OBJECT_PRONOUN = re.compile(r"\s+(?:it|them|him|me|us|you)\b(?!['’])", re.IGNORECASE)
_SEPARABLE_PARTICLES = ("up", "down", "out", "off", "away", "back", "aside", "apart")
_PARTICLES = (  # these may also be prepositions, which precede their object
    *_SEPARABLE_PARTICLES,
    *"about across along around forward in on over round through together under".split(),
)


def _has_singular_subject(left_context: str) -> bool:
    """Return whether `left_context` ends with a third person singular subject and no auxiliary."""
    match = _LAST_WORD.search(left_context)
    if not match or _INFINITIVE_CUE.search(left_context):
        return False
    wordnet = load_wordnet()
    entry = max(find_entries(match[1]), key=wordnet.get_tag_count, default=None)
    if entry is None or match[1] in ("i", "he", "it", *_PLURAL_NOUNS):
        return match[1] in ("he", "she", "it")
    return wordnet.get_pos(entry) == "noun" and wordnet.get_lemma(entry) == match[1]


def _select_form(
    names: list[str], left_context: str, right_context: str, *, is_lemma: bool
) -> str | None:
    """Return the one of several homographic forms that agrees with the context."""
    has_agent = _AGENT.match(right_context) and not _SUBJECT.search(left_context)
    if "participle" in names and (has_agent or _PARTICIPLE_CUE.search(left_context)):
        return "participle"
    if is_lemma:  # "he put" is past, since the present would be "puts"
        return "past" if "past" in names and _has_singular_subject(left_context) else None
    return names[0] if names else None


def _is_animate(noun: str) -> bool:
    wordnet = load_wordnet()
    return any(
        wordnet.lexfiles[wordnet.get_synset(wordnet.get_senses(entry)[0])] in _ANIMATE_LEXFILES
        for entry in find_entries_with_pos(normalize_form(noun), "noun")
    )


def _is_inflected(candidate: str, pos: str) -> bool:
    """Return whether a candidate is already a plural or a comparative, as "morals" is."""
    if pos == "verb" or len(candidate) <= 3:
        return False
    last_word = candidate.split()[-1]
    lemmas = map(load_wordnet().get_lemma, find_entries_with_pos(last_word, pos))
    return candidate.startswith(("more ", "less ", "most ")) or any(
        lemma != last_word for lemma in lemmas
    )


def _conjugate_be(phrase: str, left_context: str) -> str:
    """Make a phrase that starts with "be" or "was" agree with a pronoun subject."""
    head, space, tail = phrase.partition(" ")
    subject = _SUBJECT.search(left_context)
    if subject and subject[1] in ("you", "we", "they"):
        head = {"be": "are", "was": "were"}.get(head, head)
    elif subject and subject[1] == "i" and head == "be":
        head = "am"
    return head + space + tail


def _copy_case(source: str, text: str) -> str:
    if len(source) > 1 and source.isupper():
        return text.upper()
    return text[:1].upper() + text[1:] if source[:1].isupper() else text


def create_replacement(
    candidate: str,
    sense: SenseId | None,
    surface_form: str,
    index: ThesaurusIndex,
    *,
    left_context: str = "",
    right_context: str = "",
) -> str:
    """Return `candidate` in the form and with the letter case of the word that it replaces.

    Args:
        candidate: A lemma, with spaces between its words.
        sense: The sense of the replaced word, which gives its lemma and part of speech.
        surface_form: The replaced word as it appears in the text.
        index: Has the senses and the irregular forms.
        left_context: The text before the word.
        right_context: The text after it.
    """
    if sense is not None:
        pos = index.get_sense_pos(sense)
        left_context = left_context[-_LOOKBEHIND_LENGTH:].lower().replace("’", "'")
        form = normalize_hyphens(normalize_form(surface_form)).replace("_", " ")
        lemma = normalize_hyphens(index.get_sense_lemma(sense)).replace("_", " ")
        is_typo = index.is_in_wordnet(sense) and not find_entries(normalize_form(surface_form))
        names = [] if is_typo else identify_forms(form, lemma, pos, index.inflections)
        form_name = _select_form(names, left_context, right_context, is_lemma=form == lemma)
        if pos == "noun" and form in _PLURAL_NOUNS and _is_animate(candidate):
            form_name = "plural"
        if form_name and not _is_inflected(candidate, pos):
            candidate = inflect_lemma(candidate, pos, form_name, index.inflections)
        candidate = _conjugate_be(candidate, left_context)
    return _copy_case(surface_form, candidate)


def _correct_article(left_context: str, replacement: str) -> str:
    """Return `left_context` with a final "a" or "an" that agrees with `replacement`."""
    match = _ARTICLE.search(left_context, max(0, len(left_context) - _LOOKBEHIND_LENGTH))
    if not match:
        return left_context
    article = "an" if _VOWEL_SOUND.match(replacement.lower()) else "a"
    article = article.upper() if match[1].isupper() and replacement.isupper() else article
    return left_context[: match.start()] + match[1][0] + article[1:] + match[2]


def _correct_right_context(right_context: str, replacement: str, *, is_quoted: bool) -> str:
    """Return `right_context` with the possessive of `replacement`, and without its preposition."""
    if (match := _POSSESSIVE.match(right_context)) and (len(match[0]) > 1 or not is_quoted):
        is_plural = replacement.endswith("s") and not replacement.endswith(("ss", "us", "is"))
        suffix = "" if is_plural else match[0][1:] or "s"
        return right_context[0] + suffix + right_context[match.end() :]
    _, space, last_word = replacement.rpartition(" ")
    repetition = re.match(rf"\s+{re.escape(last_word)}(?=\s)", right_context) if space else None
    return right_context[repetition.end() :] if repetition else right_context


def rewrite_sentence(context: str, occurrence: Occurrence, replacement: str) -> str | None:
    """Return `context` with `replacement` for the occurrence, or None if that has no span.

    A phrasal verb goes around the object of a separated verb, and around a pronoun.
    """
    if occurrence.span is None:
        return None
    start, end = occurrence.span
    verb, _, particle = replacement.partition(" ")
    object_end = end
    tail_start = end
    is_separable = False
    if occurrence.particle_span:
        object_end = len(context[: occurrence.particle_span[0]].rstrip())
        tail_start = occurrence.particle_span[1]
        is_separable = particle.lower() in _PARTICLES
    elif pronoun := _OBJECT_PRONOUN.match(context, end):
        object_end = pronoun.end()
        tail_start = pronoun.end()
        is_separable = particle.lower() in _SEPARABLE_PARTICLES
    object_text = context[end:object_end]
    middle = f"{verb}{object_text} {particle}" if is_separable else replacement + object_text
    tail = context[tail_start:]
    if not object_text:
        is_quoted = _OPEN_QUOTE.search(context, 0, start) is not None
        tail = _correct_right_context(tail, replacement, is_quoted=is_quoted)
    return _correct_article(context[:start], replacement) + middle + tail
