"""A published version as flat tables, joined from its manifest and stored results."""
