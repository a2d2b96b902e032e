"""Checks that a store is whole, equals a rebuild, and has what it needs to run."""
