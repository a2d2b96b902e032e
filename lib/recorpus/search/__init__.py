"""BM25, dense and hybrid search over a published version, in memory."""
