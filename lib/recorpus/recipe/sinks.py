"""The settings of one sink."""

from pydantic import BaseModel, ConfigDict


class Sink(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True)

    kind: str
    url: str
