"""Splitting text into words, in linear time: every quantifier that may backtrack is bounded."""

import re

from lexcli.wordnet.database import load_wordnet
from lexcli.wordnet.morphology import find_entries

_LETTER = r"(?:[^\W_]|[\u0300-\u036f\u00ad\u200b-\u200d\u2060])"
_APOSTROPHE = r"['\u2018\u2019\u02bc\u00b4]"
_CLITIC = rf"(?i:n{_APOSTROPHE}t|{_APOSTROPHE}(?:s|re|ve|ll|d|m))(?!{_LETTER})"
_ABBREVIATIONS = (
    "Mr|Mrs|Ms|Dr|Prof|St|Mt|Jr|Sr|Sen|Rep|Gov|Gen|Col|Lt|Sgt|Capt|Rev|Messrs|Inc|Corp|Co|Ltd|"
    "Jan|Feb|Aug|Sept|Oct|Nov|Dec|Fig|vs|etc|cf|approx|mr|mrs|dr|MR|MRS|DR"
)
_ADDRESS = r"""
    (?i:(?:https?|ftp)://|www\.)[^\s<>"]{0,2000}[\w/]
  | \w[\w.+-]{0,63}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}
  | (?:[\w-]{1,63}\.){1,4}(?:com|org|net|edu|gov|io|html?|pdf|txt|csv|py)\b(?:/[^\s<>"]{0,2000}\w)?
  | [@\#][^\W\d]\w*
"""
WORD_PATTERN = re.compile(
    rf"""
    (?P<common>[A-Za-z]+(?=[ ,]))
  | (?P<terminal_code>\x1b\[[0-9;]{{0,40}}[mK])
  | (?P<address>{_ADDRESS})
  | (?:[A-Za-z]\.){{2,8}} | (?:{_ABBREVIATIONS})\. | [A-HJ-Z]\.(?=\ [A-Z])
  | -[LR][RSC]B- | `` | '' | --+ | \.\.\.+
  | \d{{1,20}}(?:[.,:/]\d{{1,20}})+
  | (?P<clipped>(?i:(?:ai|sha)(?=n{_APOSTROPHE}t)|[a-z]{{2,30}}in(?={_APOSTROPHE}(?!{_LETTER}))))
  | {_CLITIC} | [A-Za-z]{{1,6}}(?={_CLITIC})
  | {_LETTER}+(?:(?!{_CLITIC}){_APOSTROPHE}{_LETTER}+)*
  | \S
    """,
    re.VERBOSE,
)
SENTENCE_TERMINATORS = frozenset(".?!\u2026")
CLOSING_PUNCTUATION = frozenset("\"')]\u2019\u201d") | SENTENCE_TERMINATORS
TREEBANK_ESCAPES = {"``": '"', "''": '"', "`": "'", "-LRB-": "(", "-RRB-": ")"}
FINAL_CLITIC = re.compile(rf"{_CLITIC}$")
_CLIPPED_AUXILIARIES = {"ai": "is", "sha": "shall"}


def expand_clipped_form(match: re.Match[str]) -> str:
    """Return the full spelling of "ai" in "ain't" or of "walkin'", but not of a quoted 'thin'."""
    spelling = match[0]
    form = spelling.lower()
    if form in _CLIPPED_AUXILIARIES:
        return _CLIPPED_AUXILIARIES[form]
    wordnet = load_wordnet()
    is_quoted = match.string.endswith(("'", "\u2018"), 0, match.start())
    is_common = any(e and wordnet.get_tag_count(e) for e in wordnet.find_lemma_entries(form))
    if is_quoted or is_common or not find_entries(f"{form}g"):
        return spelling
    return spelling + ("G" if spelling.isupper() else "g")


def is_address(word: str) -> bool:
    """Return whether `word` is a URL, an email address, a file name, a handle or a hashtag."""
    match = WORD_PATTERN.match(word)
    return bool(match and match.lastgroup == "address")
