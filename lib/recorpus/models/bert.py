"""BERT, DistilBERT and the RoBERTa family as a graph for the CPU."""

from typing import Any

import numpy as np

from recorpus.models.graph import Graph
from recorpus.models.identity import first_position

# A layer's parts under BERT's names and under DistilBERT's.
_PARTS = {
    "query": ("attention.self.query", "attention.q_lin"),
    "key": ("attention.self.key", "attention.k_lin"),
    "value": ("attention.self.value", "attention.v_lin"),
    "merge": ("attention.output.dense", "attention.out_lin"),
    "middle_norm": ("attention.output.LayerNorm", "sa_layer_norm"),
    "up": ("intermediate.dense", "ffn.lin1"),
    "down": ("output.dense", "ffn.lin2"),
    "end_norm": ("output.LayerNorm", "output_layer_norm"),
}
_TOKEN_TYPES = "embeddings.token_type_embeddings.weight"


class Bert:
    def __init__(self, graph: Graph, config: dict[str, Any], *, labels: bool, rows: int | None):
        self._weights = graph.weights
        self._first_position = first_position(config)
        distilled = config["model_type"] == "distilbert"
        stack = "transformer" if distilled else "encoder"
        layers = config["n_layers" if distilled else "num_hidden_layers"]
        heads = config["n_heads" if distilled else "num_attention_heads"]
        activation = config.get("activation" if distilled else "hidden_act", "gelu")
        epsilon = config.get("layer_norm_eps", 1e-12)

        x = graph.norm(graph.input("embedded"), "embeddings.LayerNorm", epsilon)
        for layer in range(layers):
            name = {part: f"{stack}.layer.{layer}.{at[distilled]}" for part, at in _PARTS.items()}
            key, value = graph.linear(x, name["key"]), graph.linear(x, name["value"])
            x = graph.head(x, rows if layer == layers - 1 else None)
            query = graph.linear(x, name["query"])
            attended = graph.fused("MultiHeadAttention", query, key, value, num_heads=heads)
            x = graph.op("Add", x, graph.linear(attended, name["merge"]))
            x = graph.norm(x, name["middle_norm"], epsilon)
            wide = graph.activate(graph.linear(x, name["up"]), activation)
            x = graph.op("Add", x, graph.linear(wide, name["down"]))
            x = graph.norm(x, name["end_norm"], epsilon)
        self.output = graph.linear(x, "classifier", exact=True) if labels else x

    def inputs(self, ids: np.ndarray, types: np.ndarray | None = None) -> dict[str, np.ndarray]:
        """`types` tells the two texts of a pair apart."""
        positions = slice(self._first_position, self._first_position + len(ids))
        embedded = self._weights.get("embeddings.word_embeddings.weight", ids)
        if _TOKEN_TYPES in self._weights:
            embedded += self._weights.get(_TOKEN_TYPES, slice(1) if types is None else types)
        embedded += self._weights.get("embeddings.position_embeddings.weight", positions)
        return {"embedded": embedded[None]}
