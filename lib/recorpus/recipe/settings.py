"""Every setting, its default and its range. `None` stands for a value that a run derives."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from recorpus.models.identity import PLUGIN
from recorpus.recipe.sinks import Sink

NO_MODEL = "none"
MODEL_GROUPS = ("embed", "extract", "redact")
Precision = Literal["fp32", "bf16", "fp16", "int8"]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
Text = Annotated[str, StringConstraints(min_length=1)]
Count = Annotated[int, Field(ge=1)]
Share = Annotated[float, Field(ge=0, le=1)]


class Group(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)


class Source(Group):
    uri: Text
    include: list[str] = []
    exclude: list[str] = []


class Formats(Group):
    ocr: bool = False
    max_file_mb: Count = 1024
    cpu_seconds: Count = 600
    memory_mb: Annotated[int, Field(ge=256)] = 8192
    plugins: dict[Text, bool] = {}


class Chunk(Group):
    max_tokens: Annotated[int, Field(ge=32)] | None = None
    overlap: Annotated[int, Field(ge=0)] = 0
    min_tokens: Annotated[int, Field(ge=0)] = 8

    @model_validator(mode="after")
    def _leave_room(self) -> Self:
        if self.max_tokens and 2 * (self.overlap + self.min_tokens) > self.max_tokens:
            raise ValueError(
                f"overlap ({self.overlap}) and min_tokens ({self.min_tokens}) together may take "
                f"at most half of max_tokens ({self.max_tokens})"
            )
        return self


class ModelChoice(Group):
    model: Text
    revision: Text | None = None
    precision: Precision | None = None

    @property
    def is_plugin(self) -> bool:
        return self.model.startswith(PLUGIN)


class Embed(ModelChoice):
    model: Text = "ibm-granite/granite-embedding-small-english-r2"
    backend: Literal["transformers", "vllm"] | None = None
    document_prompt: str | None = None
    query_prompt: str | None = None


class Finder(ModelChoice):
    model: Text = "dslim/distilbert-NER"
    backend: Literal["transformers", "gliner2", "vllm"] = "transformers"
    threshold: Share = 0.5


class Extract(Finder):
    entities: dict[Name, Text] | None = None
    relations: dict[Name, Text] | None = None
    induce: bool = False

    @model_validator(mode="after")
    def _suit_backend(self) -> Self:
        if self.is_plugin and self.induce:
            raise ValueError("induce needs the vllm back end, not a plug-in")
        if self.backend == "transformers" and (self.entities or self.relations):
            raise ValueError("entities and relations need the gliner2 or vllm back end")
        if self.induce and self.backend != "vllm":
            raise ValueError("induce needs the vllm back end")
        return self


class Redact(Finder):
    types: list[Name] = []
    action: Literal["mask", "tag", "hash"] = "mask"


class Graph(Group):
    aliases: dict[Text, list[Text]] = {}


class Context(Group):
    graph_header: bool = False
    header_tokens: Annotated[int, Field(ge=8)] = 64


class Retention(Group):
    versions: Count = 30


class Guards(Group):
    max_loss: Share = 0.25


class Workers(Group):
    executor: Literal["auto", "local", "ray"] = "auto"
    address: Text | None = None
    cpus: Count | None = None
    device: Literal["auto", "cpu", "cuda"] = "auto"
    gpus: Count | None = None
    wait_seconds: Count = 900


class Corpus(Group):
    engine: Literal["auto", "embedded", "spark"] = "auto"
    master: Text | None = None
    partitions: Count | None = None


class Settings(Group):
    sources: dict[Name, Source] = {}
    formats: Formats = Formats()
    chunk: Chunk = Chunk()
    embed: Embed = Embed()
    extract: Extract = Extract()
    redact: Redact = Redact()
    graph: Graph = Graph()
    context: Context = Context()
    guards: Guards = Guards()
    retention: Retention = Retention()
    sinks: dict[Name, Sink] = {}
    workers: Workers = Workers()
    corpus: Corpus = Corpus()

    @model_validator(mode="after")
    def _have_models_for_headers(self) -> Self:
        if self.context.graph_header and NO_MODEL in (self.embed.model, self.extract.model):
            raise ValueError("context.graph_header needs both embed.model and extract.model")
        return self
