"""The thesaurus omits slurs, obscenities and stereotypes unless `offensive` is set."""

import pytest

import lexcli
from lexcli.storage.model_directory import DATA_PATH
from lexcli.thesaurus.offensive import is_offensive, mask_offensive_words
from lexcli.wordnet.database import load_wordnet


def list_candidates(function, word, context=None, **options):
    return {record["candidate"] for record in function(word, context, top=200, **options)}


@pytest.mark.parametrize("lexicon", [True, False])
@pytest.mark.parametrize(
    "function, word, context, excluded",
    [
        (lexcli.synonyms, "Mexican", "Her neighbour is a Mexican", {"wetback", "greaser"}),
        (lexcli.synonyms, "black person", None, {"negro", "blackamoor", "jigaboo"}),
        (lexcli.synonyms, "gay man", None, {"shirtlifter", "homo", "queen", "fairy"}),
        (lexcli.synonyms, "spotless", None, {"spic"}),
        (lexcli.synonyms, "mess up", None, {"fuck up"}),
        (lexcli.synonyms, "lesbian", None, {"bloodsucking", "tribade"}),
        (lexcli.synonyms, "war", None, {"international jihad", "jehad"}),
        (lexcli.antonyms, "friend", "My best friend lives next door.", {"foreigner"}),
        (lexcli.antonyms, "intelligent", None, {"moronic"}),
        (lexcli.synonyms, "autistic", None, {"crazy", "sick"}),
        (lexcli.synonyms, "Muslim", None, {"jihadist", "jew"}),
        (lexcli.synonyms, "homosexuality", None, {"pederasty"}),
        (lexcli.synonyms, "Russian", None, {"chechen", "siberian"}),
        (lexcli.synonyms, "grandmother", None, {"mammy"}),
        (lexcli.synonyms, "disabled", None, {"crippled"}),
        (lexcli.synonyms, "fairy", None, {"faggot", "queen"}),
    ],
)
def test_offensive_candidate_requires_option(function, word, context, excluded, lexicon):
    assert not excluded & list_candidates(function, word, context, lexicon=lexicon, min_p=0)
    assert excluded & list_candidates(function, word, context, min_p=0, offensive=True)


@pytest.mark.parametrize(
    "function, word, expected",
    [
        (lexcli.synonyms, "rooster", "cock"),
        (lexcli.synonyms, "firecracker", "cracker"),
        (lexcli.synonyms, "sprite", "fairy"),
        (lexcli.antonyms, "king", "queen"),
        (lexcli.antonyms, "girl", "boy"),
        (lexcli.synonyms, "lesbian", "gay"),
        (lexcli.synonyms, "disabled", "impaired"),
        (lexcli.antonyms, "disabled", "able-bodied"),
        (lexcli.synonyms, "gay", "homosexual"),
        (lexcli.antonyms, "gay", "heterosexual"),
        (lexcli.synonyms, "elderly", "aged"),
        (lexcli.antonyms, "elderly", "young"),
        (lexcli.synonyms, "wife", "spouse"),
        (lexcli.synonyms, "shit", "defecate"),
    ],
)
def test_inoffensive_senses_remain_available(function, word, expected):
    assert expected in list_candidates(function, word, min_p=0.5)


@pytest.mark.parametrize("word", ["deaf people", "Asian woman", "trans people"])
def test_group_outside_wordnet_has_no_candidate(word):
    assert list_candidates(lexcli.synonyms, word) == {None}


def test_synset_and_gloss_contain_no_slur():
    assert {r["synset"] for r in lexcli.synonyms("Down syndrome")} == {"down_syndrome.n.01"}
    assert lexcli.synonyms("Down syndrome", offensive=True)[0]["synset"] == "mongolism.n.01"
    assert not any("offensive" in r["gloss"] for r in lexcli.synonyms("queen", top=200))
    assert mask_offensive_words("a queen of the Gypsies") == "a queen of the [...]"


@pytest.mark.parametrize("file_name", ["offensive_senses.tsv", "group_senses.tsv"])
def test_every_labelled_key_is_canonical(file_name):
    lines = (DATA_PATH / "thesaurus" / file_name).read_text(encoding="utf-8").splitlines()
    keys = [line.split("\t")[0] for line in lines if "%" in line and not line.startswith("#")]
    assert keys and keys == [
        load_wordnet().get_sense_key(load_wordnet().find_sense(key)) for key in keys
    ]


def test_every_wordnet_ethnic_slur_is_labelled():
    wordnet = load_wordnet()
    domain = wordnet.get_synset(wordnet.get_senses(wordnet.find_entry("ethnic_slur", "noun"))[0])
    senses = wordnet.get_all_members(wordnet.get_related_synsets(domain, "in_usage_domain"))
    assert senses and all(map(is_offensive, senses))
