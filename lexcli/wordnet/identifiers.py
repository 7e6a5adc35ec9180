"""The identifiers by which other resources refer to a WordNet 3.0 synset.

`identifiers.npz` holds two arrays with an element for each synset. Each is stored as the
differences of consecutive elements, which compress well.

    offsets     the byte offset in WordNet's data file for the synset's part of speech
    ili         the number in the Collaborative Interlingual Index
"""

from functools import cache

from lexcli.storage.arrays import Array, ArrayFile
from lexcli.types import SynsetId
from lexcli.wordnet.database import INDEX_PATH, load_wordnet

IDENTIFIERS_PATH = INDEX_PATH.with_name("identifiers.npz")
SUPERSENSES = tuple(  # by lexicographer file number, as in the lexnames(5) manual page
    """
    adj.all adj.pert adv.all noun.Tops noun.act noun.animal noun.artifact noun.attribute noun.body
    noun.cognition noun.communication noun.event noun.feeling noun.food noun.group noun.location
    noun.motive noun.object noun.person noun.phenomenon noun.plant noun.possession noun.process
    noun.quantity noun.relation noun.shape noun.state noun.substance noun.time verb.body
    verb.change verb.cognition verb.communication verb.competition verb.consumption verb.contact
    verb.creation verb.emotion verb.motion verb.perception verb.possession verb.social
    verb.stative verb.weather adj.ppl
    """.split()
)


@cache
def _load_numbers(name: str) -> Array:
    return ArrayFile(IDENTIFIERS_PATH)[name].cumsum()


def get_supersense(synset: SynsetId) -> str:
    """Return the name of a synset's lexicographer file, such as `noun.animal`."""
    return SUPERSENSES[int(load_wordnet().lexfiles[synset])]


def get_offset(synset: SynsetId) -> str:
    """Return a synset's offset and type, such as `02084071-n`. A satellite's type is `s`."""
    synset_type = load_wordnet().get_synset_name(synset).rsplit(".", 2)[1]
    return f"{_load_numbers('offsets').item(synset):08d}-{synset_type}"


def get_ili(synset: SynsetId) -> str:
    """Return a synset's interlingual index, such as `i46360`."""
    return f"i{_load_numbers('ili').item(synset)}"
