"""ModernBERT as a graph for the CPU."""

from typing import Any

import numpy as np

from recorpus.models.graph import Graph

# Each kind of layer, with the older name and the default of its rotary base.
_THETAS = {
    "full_attention": ("global_rope_theta", 160_000.0),
    "sliding_attention": ("local_rope_theta", 10_000.0),
}
_BLOCK = 32


class ModernBert:
    def __init__(self, graph: Graph, config: dict[str, Any], *, labels: bool, rows: int | None):
        self._graph, self._config = graph, config
        self._heads = config["num_attention_heads"]
        self._reach = config.get("local_attention", 128) // 2
        self._bands: set[int | None] = set()
        self._frequencies: dict[str, np.ndarray] = {}
        epsilon = config.get("norm_eps", 1e-5)
        every = config.get("global_attn_every_n_layers", 3)
        kinds = config.get("layer_types") or [
            "sliding_attention" if layer % every else "full_attention"
            for layer in range(config["num_hidden_layers"])
        ]

        x = graph.norm(graph.input("embedded"), "embeddings.norm", epsilon)
        for layer, kind in enumerate(kinds):
            name, kept = f"layers.{layer}", self._rows_needed(rows, kinds[layer + 1 :])
            normed = graph.norm(x, f"{name}.attn_norm", epsilon) if layer else x
            attended = self._attend(normed, f"{name}.attn.Wqkv", kind, kept)
            x = graph.op("Add", graph.head(x, kept), graph.linear(attended, f"{name}.attn.Wo"))
            normed = graph.norm(x, f"{name}.mlp_norm", epsilon)
            wide, gate = (graph.linear(normed, f"{name}.mlp.Wi", part, 2) for part in range(2))
            wide = graph.activate(wide, config.get("hidden_activation", "gelu"))
            x = graph.op("Add", x, graph.linear(graph.op("Mul", wide, gate), f"{name}.mlp.Wo"))
        x = graph.norm(x, "final_norm", epsilon)
        self.output = self.classify(x) if labels else x

    def classify(self, x: str) -> str:
        graph, config = self._graph, self._config
        x = graph.linear(x, "head.dense", exact=True)
        x = graph.activate(x, config.get("classifier_activation", "gelu"))
        x = graph.norm(x, "head.norm", config.get("norm_eps", 1e-5))
        return graph.linear(x, "classifier", exact=True)

    def inputs(self, ids: np.ndarray) -> dict[str, np.ndarray]:
        feed = {"embedded": self._graph.weights.get("embeddings.tok_embeddings.weight", ids)[None]}
        for kind, frequencies in self._frequencies.items():
            angles = np.arange(len(ids), dtype=np.float32)[:, None] * frequencies
            feed |= {f"cos {kind}": np.cos(angles), f"sin {kind}": np.sin(angles)}
        for rows in self._bands:
            feed |= self._band(rows, len(ids))
        return feed

    def _rows_needed(self, rows: int | None, later: list[str]) -> int | None:
        """Tokens out of the reach of the wanted ones, through the later layers, are left out."""
        if rows is None or "full_attention" in later:
            return None
        return int(rows + self._reach * len(later))

    def _attend(self, x: str, name: str, kind: str, rows: int | None) -> str:
        graph = self._graph
        query = self._rotate(graph.linear(graph.head(x, rows), name, 0, 3), kind)
        key = self._rotate(graph.linear(x, name, 1, 3), kind)
        value = graph.linear(x, name, 2, 3)
        if kind == "full_attention":
            return graph.fused("MultiHeadAttention", query, key, value, num_heads=self._heads)
        self._bands.add(rows)
        blocks = [
            graph.op("Gather", graph.op("Squeeze", states, [0]), graph.input(index, np.int64))
            for states, index in (
                (query, f"queries {rows}"),
                (key, f"keys {rows}"),
                (value, f"keys {rows}"),
            )
        ]
        mask = graph.input(f"mask {rows}")
        blocked = graph.fused("MultiHeadAttention", *blocks, "", "", mask, num_heads=self._heads)
        joined = graph.op("Reshape", blocked, [1, -1, self._config["hidden_size"]])
        return graph.op("Slice", joined, [0], graph.input(f"count {rows}", np.int64), [1])

    def _band(self, rows: int | None, length: int) -> dict[str, np.ndarray]:
        """Blocks of queries, each with the keys in its reach: time and memory stay linear."""
        count = min(rows or length, length)
        known = min(count + self._reach, length)
        span = min(_BLOCK + 2 * self._reach, known)
        starts = np.arange(0, count, _BLOCK)[:, None]
        queries = (starts + np.arange(min(_BLOCK, count))).clip(max=count - 1)
        keys = (starts - self._reach).clip(0, known - span) + np.arange(span)
        far = np.abs(queries[:, None, :, None] - keys[:, None, None, :]) > self._reach
        return {
            f"queries {rows}": queries,
            f"keys {rows}": keys,
            f"mask {rows}": far * np.float32(-1e30),
            f"count {rows}": np.array([count]),
        }

    def _rotate(self, x: str, kind: str) -> str:
        graph, config = self._graph, self._config
        stated = (config.get("rope_parameters") or {}).get(kind, {}).get("rope_theta")
        theta = stated or config.get(*_THETAS[kind])
        width = config["hidden_size"] // self._heads
        self._frequencies[kind] = (theta ** -(np.arange(0, width, 2) / width)).astype(np.float32)
        tables = graph.input(f"cos {kind}"), graph.input(f"sin {kind}")
        return graph.fused("RotaryEmbedding", x, [0], *tables)
