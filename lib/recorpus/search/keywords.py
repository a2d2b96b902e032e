"""The terms that say what a query is about."""

import re

from recorpus.text.terms import terms

# In a small corpus such words are rare enough to outweigh the subject of a wordy question.
_STOP_WORDS = """
    a about after all also am an and any are as at be because been before being between both but by
    can could did do does doing during each for from had has have having he her here hers him his
    how i if in into is it its me my no nor not of on or other our ours s she should so some such t
    than that the their theirs them then there these they this those through to too until very was
    we were what when where whether which while who whom whose why will with would you your yours
"""
_STOPPED = frozenset(_STOP_WORDS.split())
_ACRONYM = re.compile(r"\b[A-Z]{2,}\b")


def keywords(query: str) -> set[str]:
    """Without English function words, unless there is nothing else. "IT" and "WHO" are kept."""
    every = set(terms(query))
    acronyms = [] if query.isupper() else _ACRONYM.findall(query)
    return every - _STOPPED.difference(map(str.lower, acronyms)) or every
