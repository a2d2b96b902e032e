"""LlamaIndex's ingestion pipeline, with a docstore that upserts and deletes."""

from typing import Any

from chunk_table import ChunkTable
from job import Job
from llama_index.core import Document
from llama_index.core.embeddings import BaseEmbedding
from llama_index.core.ingestion import DocstoreStrategy, IngestionPipeline
from llama_index.core.node_parser import SentenceSplitter
from llama_index.core.schema import BaseNode
from llama_index.core.storage.docstore import SimpleDocumentStore
from llama_index.core.storage.kvstore import SimpleKVStore
from llama_index.core.vector_stores.types import BasePydanticVectorStore

job = Job.from_arguments()


class Model(BaseEmbedding):
    def _get_text_embeddings(self, texts: list[str]) -> list[list[float]]:
        return job.embed(texts).tolist()

    def _get_text_embedding(self, text: str) -> list[float]:
        return self._get_text_embeddings([text])[0]

    _get_query_embedding = _aget_query_embedding = _get_text_embedding


class Store(BasePydanticVectorStore):
    stores_text: bool = True
    table: Any

    @property
    def client(self) -> ChunkTable:
        return self.table

    def add(self, nodes: list[BaseNode], **_: object) -> list[str]:
        self.table.add((n.node_id, n.ref_doc_id, n.text, n.embedding or ()) for n in nodes)
        return [node.node_id for node in nodes]

    def delete(self, ref_doc_id: str, **_: object) -> None:
        self.table.delete([ref_doc_id])

    def query(self, *_: object) -> None:
        raise NotImplementedError


class Hashes(SimpleDocumentStore):
    def delete_document(self, doc_id: str, raise_error: bool = False) -> None:
        """The pipeline's own call fails for a document whose text was not kept."""
        super().delete_document(doc_id, raise_error)


def main() -> None:
    saved, cached, cache = job.state / "docstore.json", job.state / "embeddings.json", None
    if job.stand_in:
        cache = SimpleKVStore.from_persist_path(cached) if cached.exists() else SimpleKVStore()
    splitter = SentenceSplitter(
        chunk_size=job.room,
        chunk_overlap=0,
        tokenizer=job.tokens if job.model else str.split,
        include_metadata=False,
        include_prev_next_rel=False,
    )
    # sentence-transformers sorts what it is given by length, so it is given all that it may be.
    models = [Model(embed_batch_size=2048, embeddings_cache=cache)] if job.model else []
    docstore = Hashes.from_persist_path(saved) if saved.exists() else Hashes()
    store = Store(table=ChunkTable(job.state, "path"))
    nodes = IngestionPipeline(
        transformations=[splitter, *models],
        docstore=docstore,
        docstore_strategy=DocstoreStrategy.UPSERTS_AND_DELETE,
        vector_store=store,
        disable_cache=True,
    ).run(
        documents=[Document(text=text, id_=path) for path, text in job.documents()],
        store_doc_text=False,
    )
    if not job.model:  # The pipeline stores only nodes that have a vector.
        store.add(nodes)
    docstore.persist(saved)
    if cache is not None:
        cache.persist(cached)


if __name__ == "__main__":
    main()
