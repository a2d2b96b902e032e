"""Embedders and extractors whose result for a text depends on that text alone."""
