"""The corpus step: an exact recomputation over all live chunks, in Spark."""
