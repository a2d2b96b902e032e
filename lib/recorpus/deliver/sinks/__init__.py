"""Databases that are kept equal to the published version. A plug-in subclasses `Target`."""

from recorpus.deliver.sinks.target import MARK, NotOurs, Target, plain_rows

__all__ = ["MARK", "NotOurs", "Target", "plain_rows"]
