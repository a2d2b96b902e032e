"""Retrievers for RAG frameworks. Each module needs its framework's extra."""
