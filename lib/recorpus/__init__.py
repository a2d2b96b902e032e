"""Incremental RAG corpus builds that equal a rebuild, byte for byte."""
