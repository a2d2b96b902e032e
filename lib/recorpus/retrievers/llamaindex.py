"""A retriever for LlamaIndex."""

import asyncio
from functools import partial

from recorpus.api.arguments import Where
from recorpus.api.corpus import Place
from recorpus.api.results import Hit
from recorpus.retrievers.searching import Searchable, metadata, searchable
from recorpus.search.searcher import Mode

try:
    from llama_index.core.callbacks import CallbackManager
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import (
        NodeRelationship,
        NodeWithScore,
        QueryBundle,
        RelatedNodeInfo,
        TextNode,
    )
except ModuleNotFoundError as error:
    error.add_note("Run: pip install 'recorpus[llamaindex]'")
    raise

_OF_THE_QUERY = ("score", "rerank_score", "highlights")
_SHOWN_TO_MODELS = ("citation", "title")


class RecorpusRetriever(BaseRetriever):
    """Searches a `Version`, or the latest version of a `Corpus` or of a store's path."""

    def __init__(
        self,
        corpus: Searchable | Place,
        *,
        mode: Mode = "hybrid",
        k: int = 4,
        where: Where = (),
        rerank: bool | str = False,
        callback_manager: CallbackManager | None = None,
    ) -> None:
        super().__init__(callback_manager=callback_manager)
        search = searchable(corpus).search
        self._search = partial(search, mode=mode, k=k, where=where, rerank=rerank)

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        hits = self._search(query_bundle.query_str)
        return [NodeWithScore(node=_node(hit), score=hit.score) for hit in hits]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


def _node(hit: Hit) -> TextNode:
    # LlamaIndex tells nodes apart by a hash of text and metadata, which a query must not change.
    fields = {k: v for k, v in metadata(hit).items() if k not in _OF_THE_QUERY}
    withheld = [key for key in fields if key not in _SHOWN_TO_MODELS]
    document = RelatedNodeInfo(node_id=f"{hit.source}/{hit.path}")
    return TextNode(
        id_=hit.chunk_id,
        text=hit.text,
        metadata=fields,
        excluded_llm_metadata_keys=withheld,
        excluded_embed_metadata_keys=withheld,
        start_char_idx=hit.start,
        end_char_idx=hit.end,
        relationships={NodeRelationship.SOURCE: document},
    )
