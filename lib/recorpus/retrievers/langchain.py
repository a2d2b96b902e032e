"""A retriever for LangChain."""

import asyncio
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, Field, SkipValidation

from recorpus.api.arguments import Where, conditions
from recorpus.api.corpus import Place
from recorpus.retrievers.searching import Searchable, metadata, searchable
from recorpus.search.searcher import Mode

try:
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
except ModuleNotFoundError as error:
    error.add_note("Run: pip install 'recorpus[langchain]'")
    raise


class RecorpusRetriever(BaseRetriever):
    """A call may give another `mode`, `k` or `rerank`, and further conditions in `where`."""

    # A misspelt `where` must not leave the results unfiltered.
    model_config = ConfigDict(extra="forbid")

    corpus: Annotated[Searchable | Place, BeforeValidator(searchable)]
    """A `Corpus` or the place of one, whose latest version is searched, or a `Version`."""
    mode: Mode = "hybrid"
    k: int = Field(default=4, ge=1)
    where: SkipValidation[Where] = ()
    rerank: bool | str = False

    def _get_relevant_documents(
        self, query: str, *, run_manager: object, **options: Any
    ) -> list[Document]:
        options.pop("verbose", None)  # LangChain's own, which it passes on.
        where = [*conditions(self.where), *conditions(options.pop("where", ()))]
        options = {"mode": self.mode, "k": self.k, "rerank": self.rerank} | options
        return [
            Document(id=hit.chunk_id, page_content=hit.text, metadata=metadata(hit))
            for hit in searchable(self.corpus).search(query, where=where, **options)
        ]

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: object, **options: Any
    ) -> list[Document]:
        return await asyncio.to_thread(
            self._get_relevant_documents, query, run_manager=run_manager, **options
        )
