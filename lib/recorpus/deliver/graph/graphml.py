"""The graph in GraphML. All edges are directed, because common tools refuse a mixed graph."""

import re
from pathlib import Path
from typing import Any

import orjson

_NODE = {
    **dict.fromkeys(("name", "type", "aliases"), "string"),
    **dict.fromkeys(("mentions", "documents", "degree", "strength"), "long"),
    "centrality": "double",
    "component": "string",
    "component_size": "long",
    "evidence": "string",
}
_EDGE = {"type": "string", "support": "long", "documents": "long", "evidence": "string"}
_UNSAFE = re.compile(r"[&<>\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")
_FORBIDDEN = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class GraphML:
    """Takes all nodes before any edge."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("w", encoding="utf-8", newline="")
        self._file.write('<?xml version="1.0" encoding="UTF-8"?>\n')
        self._file.write('<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n')
        self._file.writelines(
            f'<key id="{owner}_{name}" for="{owner}" attr.name="{name}" attr.type="{kind}"/>\n'
            for owner, attributes in (("node", _NODE), ("edge", _EDGE))
            for name, kind in attributes.items()
        )
        self._file.write('<graph edgedefault="directed">\n')

    def node(self, node: dict[str, Any]) -> None:
        self._file.write(f'<node id="{node["id"]}">{_data("node", _NODE, node)}</node>\n')

    def edge(self, edge: dict[str, Any]) -> None:
        ends = f'source="{edge["head"]}" target="{edge["tail"]}"'
        self._file.write(f'<edge id="{edge["id"]}" {ends}>{_data("edge", _EDGE, edge)}</edge>\n')

    def close(self) -> None:
        self._file.write("</graph>\n</graphml>\n")
        self._file.close()


def _data(owner: str, attributes: dict[str, str], row: dict[str, Any]) -> str:
    return "".join(f'<data key="{owner}_{name}">{_text(row[name])}</data>' for name in attributes)


def _text(value: object) -> str:
    """GraphML has no lists, so those are JSON."""
    text = orjson.dumps(value).decode() if isinstance(value, list) else str(value)
    return _UNSAFE.sub(_escaped, text)


def _escaped(match: re.Match[str]) -> str:
    """XML cannot hold most control characters, even as references."""
    return "\ufffd" if _FORBIDDEN.match(match[0]) else f"&#{ord(match[0])};"
