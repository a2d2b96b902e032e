"""Chunking and terms: pure functions of text."""
