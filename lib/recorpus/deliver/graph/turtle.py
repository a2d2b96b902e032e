"""The graph in RDF. An edge is a plain triple, and a reified statement for its evidence."""

import functools
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

_PREFIXES = """\
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix rc: <urn:recorpus:term:> .
@prefix entity: <urn:recorpus:entity:> .
@prefix edge: <urn:recorpus:edge:> .
@prefix hyperedge: <urn:recorpus:hyperedge:> .
@prefix chunk: <urn:recorpus:chunk:> .
"""
_UNSAFE = re.compile(r'["\\\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]')


class Turtle:
    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        self._file.write(_PREFIXES)

    def node(self, node: dict[str, Any]) -> None:
        self._describe(
            f"entity:{node['id']}",
            f"a rc:Entity, {_term('type', node['type'])}",
            f"rdfs:label {_literal(node['name'])}",
            *(f"skos:altLabel {_literal(a)}" for a in node["aliases"] if a != node["name"]),
            *(
                f"rc:{name} {node[name]}"
                for name in ("mentions", "documents", "degree", "strength")
            ),
            f"rc:centrality {node['centrality']:.16e}",
            f"rc:component entity:{node['component']}",
            *map(_evidence, node["evidence"]),
        )

    def edge(self, edge: dict[str, Any]) -> None:
        head, tail = f"entity:{edge['head']}", f"entity:{edge['tail']}"
        predicate = _term("relation", edge["type"])
        self._describe(head, f"{predicate} {tail}")
        self._describe(
            f"edge:{edge['id']}",
            "a rdf:Statement",
            f"rdf:subject {head} ; rdf:predicate {predicate} ; rdf:object {tail}",
            f"rc:support {edge['support']} ; rc:documents {edge['documents']}",
            *map(_evidence, edge["evidence"]),
        )

    def hyperedge(self, hyperedge: dict[str, Any]) -> None:
        self._describe(
            f"hyperedge:{hyperedge['id']}",
            f"a rc:Hyperedge ; rc:kind {_literal(hyperedge['kind'])}",
            f"rc:part {hyperedge['part']} ; rc:parts {hyperedge['parts']}",
            "rc:member " + ", ".join(f"entity:{member}" for member in hyperedge["members"]),
            *(f"rc:relation {_term('relation', name)}" for name in hyperedge["relations"]),
            _evidence(hyperedge),
        )

    def close(self) -> None:
        self._file.close()

    def _describe(self, subject: str, *statements: str) -> None:
        self._file.write(f"\n{subject} " + " ;\n  ".join(statements) + " .\n")


def _evidence(place: dict[str, Any]) -> str:
    return (
        f"rc:evidence [ rc:source {_literal(place['source'])} ; rc:path {_literal(place['path'])} ;"
        f" rc:chunk chunk:{place['chunk_id']} ; rc:start {place['start']} ; rc:end {place['end']} ]"
    )


@functools.lru_cache(1024)
def _term(kind: str, name: str) -> str:
    return f"<urn:recorpus:{kind}:{quote(name, safe='')}>"


def _literal(text: str) -> str:
    return '"' + _UNSAFE.sub(_escaped, text) + '"'


def _escaped(match: re.Match[str]) -> str:
    return "\\" + match[0] if match[0] in '"\\' else f"\\u{ord(match[0]):04X}"
