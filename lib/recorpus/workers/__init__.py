"""Runs the read and infer steps, in local processes or on Ray."""
