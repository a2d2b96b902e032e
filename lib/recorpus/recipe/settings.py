"""Every setting, its default and its range. `None` stands for a value that a run derives."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

NO_MODEL = "none"
Precision = Literal["fp32", "bf16", "fp16", "int8"]
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]+$")]
Text = Annotated[str, StringConstraints(min_length=1)]
Count = Annotated[int, Field(ge=1)]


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


class Embed(Group):
    model: Text = "ibm-granite/granite-embedding-small-english-r2"
    revision: Text | None = None
    backend: Literal["transformers"] = "transformers"
    precision: Precision | None = None
    document_prompt: str | None = None
    query_prompt: str | None = None


class Extract(Group):
    model: Literal["none"] = "none"


class Guards(Group):
    max_loss: Annotated[float, Field(ge=0, le=1)] = 0.25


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
    guards: Guards = Guards()
    workers: Workers = Workers()
    corpus: Corpus = Corpus()
