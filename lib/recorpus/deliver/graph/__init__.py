"""A version's graph as files."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pyarrow as pa

from recorpus.deliver.files import ParquetFile
from recorpus.deliver.graph.graphml import GraphML
from recorpus.deliver.graph.sqlite import Lookups
from recorpus.deliver.graph.turtle import Turtle
from recorpus.store.store import Snapshot
from recorpus.view.graph import EDGES, HYPEREDGES, NODES, Graph

_ROWS_AT_ONCE = 2048
_Writer = Callable[[dict[str, Any]], None]


def write_graph(snapshot: Snapshot, folder: Path) -> None:
    """One pass over each table feeds all formats."""
    graph = Graph(snapshot)
    with ExitStack() as stack:
        turtle = stack.enter_context(closing(Turtle(folder / "graph.ttl")))
        graphml = stack.enter_context(closing(GraphML(folder / "graph.graphml")))
        lookups = stack.enter_context(closing(Lookups(folder / "graph-hyperedges.sqlite")))
        parts: list[tuple[str, pa.Schema, Iterator[pa.Table], list[_Writer]]] = [
            ("nodes", NODES, graph.nodes(), [turtle.node, graphml.node, lookups.node]),
            ("edges", EDGES, graph.edges(), [turtle.edge, graphml.edge]),
            ("hyperedges", HYPEREDGES, graph.hyperedges(), [turtle.hyperedge, lookups.hyperedge]),
        ]
        for name, schema, tables, writers in parts:
            with closing(ParquetFile(folder / f"graph-{name}.parquet", schema)) as file:
                for table in tables:
                    file.write(table)
                    for batch in table.to_batches(_ROWS_AT_ONCE):
                        for row in batch.to_pylist():
                            for write in writers:
                                write(row)
