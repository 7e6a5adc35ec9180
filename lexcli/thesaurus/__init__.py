"""The thesaurus: a learned ranker over candidates from WordNet and a compiled index."""
