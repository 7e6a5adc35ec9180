"""Closed lists of English words, as normalized forms."""

DETERMINERS = frozenset(
    "a an the this that these those my your his her its our their whose".split()
)
MODALS = frozenset("can could will would shall should may might must ca wo 'll 'd".split())
# Nearly always function words, although WordNet has an entry for some ("a", "in", "can").
FUNCTION_WORDS = DETERMINERS.union(
    MODALS,
    """i me you he him she it we us they them who whom which what myself yourself himself herself
    itself ourselves themselves oneself someone something anyone anything everyone everything
    anybody everybody nobody and or but nor if because although unless whether while than as when
    where how of to in on at by for with from into onto upon about during without within among
    between against toward towards through until since despite via per""".split(),
)
AUXILIARIES = frozenset({"be", "have", "do"})
TITLES = frozenset("mr. mrs. ms. dr. prof. mr mrs ms dr sen. rep. gov. gen. messrs.".split())
# Offices and kinship terms, which keep their sense when capitalized or before a name.
ROLES = frozenset(
    """president vice_president prime_minister minister secretary senator governor mayor chairman
    professor doctor inspector captain sergeant lieutenant colonel admiral rabbi archbishop mother
    father mama mamma papa granny grandma grandpa uncle aunt cousin""".split()
)
