"""LangChain's indexing API, with its SQL record manager and full clean-up."""

from chunk_table import QUICK, ChunkTable
from job import CHUNK_CHARACTERS, Job
from langchain_classic.indexes import SQLRecordManager
from langchain_core.documents import Document
from langchain_core.embeddings import Embeddings
from langchain_core.indexing import index
from langchain_core.vectorstores import VectorStore
from langchain_text_splitters import RecursiveCharacterTextSplitter
from sqlalchemy import event

job = Job.from_arguments()


class Model(Embeddings):
    def embed_documents(self, texts: list[str]) -> list[list[float]]:
        return job.embed(texts).tolist() if job.model else [[]] * len(texts)

    embed_query = None


class Store(VectorStore):
    def __init__(self, model: Embeddings) -> None:
        self.table, self.model = ChunkTable(job.state, "id"), model

    def add_documents(self, documents: list[Document], *, ids: list[str], **_: object) -> list[str]:
        texts = [document.page_content for document in documents]
        paths = [document.metadata["source"] for document in documents]
        self.table.add(zip(ids, paths, texts, self.model.embed_documents(texts), strict=True))
        return ids

    def delete(self, ids: list[str], **_: object) -> bool:
        self.table.delete(ids)
        return True

    similarity_search = from_texts = None


model: Embeddings = Model()
if job.stand_in:
    from langchain_classic.embeddings import CacheBackedEmbeddings
    from langchain_classic.storage import LocalFileStore

    cache = LocalFileStore(job.state / "embeddings")
    model = CacheBackedEmbeddings.from_bytes_store(model, cache, key_encoder="sha256")

splitter = RecursiveCharacterTextSplitter(
    chunk_size=job.room if job.model else CHUNK_CHARACTERS,
    chunk_overlap=0,
    length_function=(lambda text: len(job.tokens(text))) if job.model else len,
)
records = SQLRecordManager("bench", db_url=f"sqlite:///{job.state}/records.db")
event.listen(records.engine, "connect", lambda connection, _: connection.executescript(QUICK))
records.create_schema()
index(
    (
        Document(chunk, metadata={"source": path})
        for path, text in job.documents()
        for chunk in splitter.split_text(text)
    ),
    records,
    Store(model),
    cleanup="full",
    source_id_key="source",
    key_encoder="sha256",
    batch_size=1000,
)
