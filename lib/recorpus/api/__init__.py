"""The Python API. The package `recorpus` exports its public names."""
