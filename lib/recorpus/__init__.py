"""Incremental RAG corpus builds that equal a rebuild, byte for byte.

Every worker and command imports this module, so each name is imported only when it is first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from recorpus.api.corpus import Corpus as Corpus
    from recorpus.api.results import Hit as Hit
    from recorpus.api.results import RunReport as RunReport
    from recorpus.api.results import VersionInfo as VersionInfo
    from recorpus.api.running import RunCancelled as RunCancelled
    from recorpus.api.version import Version as Version
    from recorpus.errors import BadContent as BadContent
    from recorpus.errors import DamagedStore as DamagedStore
    from recorpus.errors import RecorpusError as RecorpusError
    from recorpus.errors import StoreBusy as StoreBusy
    from recorpus.errors import Unreadable as Unreadable
    from recorpus.errors import UsageError as UsageError
    from recorpus.formats.document import Document as Document
    from recorpus.formats.document import Section as Section
    from recorpus.formats.plugged import FormatPlugin as FormatPlugin
    from recorpus.models.extraction import Extraction as Extraction
    from recorpus.models.extraction import Mention as Mention
    from recorpus.models.extraction import Relation as Relation
    from recorpus.models.plugged import EmbedderPlugin as EmbedderPlugin
    from recorpus.models.plugged import ExtractorPlugin as ExtractorPlugin
    from recorpus.plugins import PluginFailed as PluginFailed
    from recorpus.progress import Event as Event
else:
    _EXPORTS = {
        "api.corpus": "Corpus",
        "api.results": "Hit RunReport VersionInfo",
        "api.running": "RunCancelled",
        "api.version": "Version",
        "errors": "BadContent DamagedStore RecorpusError StoreBusy Unreadable UsageError",
        "formats.document": "Document Section",
        "formats.plugged": "FormatPlugin",
        "models.extraction": "Extraction Mention Relation",
        "models.plugged": "EmbedderPlugin ExtractorPlugin",
        "plugins": "PluginFailed",
        "progress": "Event",
    }
    _MODULES = {name: module for module, names in _EXPORTS.items() for name in names.split()}
    __all__ = sorted(_MODULES)

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)

    def __dir__():
        return [*globals(), *__all__]
