"""The retrievers, driven by the real frameworks."""

import asyncio

import pytest


@pytest.fixture
def built(corpus, project):
    project.write("1.md.metadata.json", '{"team": "a", "citation": "forged"}')
    project.run()
    return corpus


def test_langchain_gets_cited_documents_and_a_call_cannot_lift_a_filter(built):
    from recorpus.retrievers.langchain import RecorpusRetriever

    retriever, (hit,) = RecorpusRetriever(corpus=built.uri), built.search("zebra1")
    (found,) = retriever.invoke("zebra1")
    assert (found.id, found.page_content) == (hit.chunk_id, hit.text)
    assert found.metadata["citation"] == hit.citation != "forged"
    assert asyncio.run(retriever.ainvoke("zebra1")) == [found]
    assert (retriever | len).batch(["codeword", "nothing"]) == [3, 0]
    assert len(asyncio.run(retriever.ainvoke("codeword", k=2))) == 2

    limited = RecorpusRetriever(corpus=built.open(), where={"team": "a"})
    assert [each.metadata["path"] for each in limited.invoke("codeword")] == ["1.md"]
    assert limited.invoke("codeword", where={"path": "2.md"}) == []
    with pytest.raises(ValueError, match="filter"):
        RecorpusRetriever(corpus=built, filter={"team": "a"})


def test_llamaindex_gets_cited_nodes_and_its_model_sees_no_private_metadata(built):
    from llama_index.core.schema import MetadataMode

    from recorpus.retrievers.llamaindex import RecorpusRetriever

    retriever, (hit,) = RecorpusRetriever(built, where={"team": "a"}), built.search("zebra1")
    (found,) = retriever.retrieve("zebra1")
    assert (found.node_id, found.text, found.score) == (hit.chunk_id, hit.text, hit.score)
    assert found.node.ref_doc_id == "main/1.md"
    shown = found.get_content(MetadataMode.LLM)
    assert hit.citation in shown and "team" not in shown
    (again,) = asyncio.run(retriever.aretrieve("codeword"))
    assert again.node.hash == found.node.hash
