"""The graph by loops and dicts, as docs/graph.md describes it."""

import itertools
import re
from collections import Counter, defaultdict

from recorpus.corpus.graph.repairs import NO_NAMES
from recorpus.corpus.graph.resolution import PARTICLES
from recorpus.text.mentions import entity_key


def graph(documents, aliases):
    """Nodes by key, edges by (head, type, tail), and hyperedges as a sorted list."""
    given = {entity_key(s): name for name, others in aliases.items() for s in (name, *others)}
    mentioned, stated, hyperedges = defaultdict(list), defaultdict(set), []
    for path, chunks in documents.items():
        found = [chunk.found for chunk in chunks]
        _rejoin([one["mentions"] for one in found])
        named = [[m for m in one["mentions"] if m["surface"] not in NO_NAMES] for one in found]
        entity_of = _resolution([m for mentions in named for m in mentions], given)
        seen = set()
        for ordinal, (chunk, one) in enumerate(zip(chunks, found, strict=True)):
            here, mentions, sentences = (f"main/{path}", ordinal), named[ordinal], defaultdict(list)
            for m in mentions:
                m |= {"entity": entity_of[m["key"]], "at": chunk.start + m["start"]}
                m["fresh"] = (m["key"], m["at"]) not in seen
                seen.add((m["key"], m["at"]))
                sentences[m["sentence"]].append(m)
                if m["fresh"]:
                    mentioned[m["entity"]].append(m | {"place": (*here, m["start"], m["end"])})

            for members in sentences.values():
                fresh = {m["entity"] for m in members if m["fresh"]}
                order = list(dict.fromkeys(m["entity"] for m in members))
                for (i, a), (j, b) in itertools.combinations(enumerate(order), 2):
                    if j - i < 12 and fresh & {a, b}:
                        stated[min(a, b), "co_occurs_with", max(a, b)].add(here + _span(members))
                if fresh:
                    hyperedges += _parts(here, "sentence", members, ())

            passages = defaultdict(set)
            for relation in one["relations"]:
                head, tail = (one["mentions"][relation[side]] for side in ("head", "tail"))
                if "entity" not in head or "entity" not in tail:
                    continue
                identity = (relation["type"], head["at"], tail["at"])
                if head["entity"] != tail["entity"] and identity not in seen:
                    seen.add(identity)
                    triple = (head["entity"], relation["type"], tail["entity"])
                    stated[triple].add(here + _span([head, tail]))
                    passages[tuple(sorted([head["sentence"], tail["sentence"]]))].add(triple[1])
            for (first, last), types in passages.items():
                around = [m for m in mentions if first - 3 <= m["sentence"] <= last + 3]
                hyperedges += _parts(here, "relation", around, tuple(sorted(types)))

    edges = {triple: _support(places) for triple, places in stated.items()}
    return _nodes(mentioned, edges, given), edges, sorted(hyperedges)


def _rejoin(chunks):
    wholes = {}
    for name in sorted((m["key"], m["surface"], m["type"]) for ms in chunks for m in ms):
        wholes.setdefault(name[0].replace("-", " "), name)
    for mentions in chunks:
        joined = {}
        for index, (left, right) in enumerate(itertools.pairwise(mentions)):
            glue = {1: " ", 3: "'s "}.get(right["start"] - left["end"])
            whole = glue and wholes.get((left["key"] + glue + right["key"]).replace("-", " "))
            if whole and left["sentence"] == right["sentence"]:
                name = dict(zip(("key", "surface", "type"), whole, strict=True))
                for piece in (index, index + 1):
                    joined.setdefault(piece, name | {"start": left["start"], "end": right["end"]})
        for index, name in joined.items():
            mentions[index] |= name | {"short_keys": []}


def _resolution(mentions, given):
    def named(key):
        return entity_key(given[key]) if key in given else key

    answering, votes = defaultdict(set), Counter()
    for m in mentions:
        m["short_keys"] = [s for s in m["short_keys"] if " " not in s or s.split()[0] in PARTICLES]
    shortened = {short for m in mentions for short in m["short_keys"]}
    for m in mentions:
        abbreviated = re.fullmatch("[A-Z]{2,3}", m["surface"])
        votes[m["key"]] += 1 if m["type"] == "person" and not abbreviated else -1
        for short in m["short_keys"] * (m["key"] not in shortened):
            answering[short].add(named(m["key"]))
    return {
        key: min(answering[key])
        if key not in given and vote >= 0 and len(answering[key]) == 1
        else named(key)
        for key, vote in votes.items()
    }


def _span(mentions):
    return min(m["sentence_start"] for m in mentions), max(m["sentence_end"] for m in mentions)


def _parts(here, kind, mentions, types):
    order = list(dict.fromkeys(m["entity"] for m in mentions))
    count = -(-len(order) // 12)
    parts = [[e for i, e in enumerate(order) if i * count // len(order) == p] for p in range(count)]
    return [
        (*here, *_span([m for m in mentions if m["entity"] in part]), kind, sorted(part), types)
        for part in parts
        if len(order) > 1
    ]


def _support(places):
    documents = {place[0] for place in places}
    return {"support": len(places), "documents": len(documents), "evidence": sorted(places)[:10]}


def _commonest(values):
    counts = Counter(values)
    return min(counts, key=lambda value: (-counts[value], value))


def _nodes(mentioned, edges, given):
    neighbours, strength, component = defaultdict(set), Counter(), {}
    for (head, _, tail), edge in edges.items():
        neighbours[head].add(tail)
        neighbours[tail].add(head)
        strength.update({head: edge["support"], tail: edge["support"]})
    for least in sorted(mentioned):
        waiting = [least]
        while waiting:
            if (key := waiting.pop()) not in component:
                component[key] = least
                waiting += neighbours[key]
    nodes = {}
    for key, mentions in mentioned.items():
        found = _support([m["place"] for m in mentions])
        nodes[key] = {
            "name": given.get(key) or _commonest(m["surface"] for m in mentions if m["key"] == key),
            "type": _commonest(m["type"] for m in mentions),
            "component": component[key],
            "mentions": found.pop("support"),
            "degree": len(neighbours[key]),
            "strength": strength[key],
            **found,
        }
    return nodes
