"""The settings of one sink. They are stored with the recipe, so they may hold no secret."""

import os
import re
from typing import Annotated
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field, field_validator

REMOVED = "none"
"""`--set sinks.NAME=none` takes a sink out of the recipe."""
FOLDER_KINDS = ("lancedb", "qdrant")
"""Their `url` may be a folder."""

_SECRET = r"[\w-]*(password|passwd|pwd|secret|token|credentials?|(api|access|account)[_-]?key)"
_SECRET_IN_URL = re.compile(
    rf"://[^/?]*:[^=]*@|://[^/?]*:[^/]*@|^https?://[^/]*@|^[^/@\s]+:[^/@\s]+@|(^|[\s?&;]){_SECRET}\s*=",
    re.IGNORECASE,
)
_USE_THE_ENVIRONMENT = (
    "must hold no password or key, since the recipe is stored. Put it in PGPASSWORD or ~/.pgpass, "
    "QDRANT_API_KEY, the AWS_ variables, or a variable that the sink's secret_env names"
)


class Sink(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, hide_input_in_errors=True)

    kind: Annotated[str, Field(min_length=1)]
    url: Annotated[str, Field(min_length=1)]
    table: Annotated[str, Field(min_length=1)] = "chunks"
    """The name that readers use."""
    secret_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    owner: Annotated[str, Field(min_length=1)] | None = None
    """What the table knows its store by, in place of the store's address."""
    timeout_seconds: Annotated[int, Field(ge=1)] = 60
    options: dict[str, str | int | float | bool] = {}
    """For a plug-in."""

    @field_validator("url")
    @classmethod
    def _keep_secrets_out_of_url(cls, url: str) -> str:
        if _holds_secret(url):
            raise ValueError(_USE_THE_ENVIRONMENT)
        return url

    @field_validator("options")
    @classmethod
    def _keep_secrets_out_of_options(cls, options: dict[str, object]) -> dict[str, object]:
        for key, value in options.items():
            if re.fullmatch(_SECRET, key, re.IGNORECASE) or _holds_secret(str(value)):
                raise ValueError(_USE_THE_ENVIRONMENT)
        return options

    @property
    def secret(self) -> str | None:
        name = self.secret_env or ("QDRANT_API_KEY" if self.kind == "qdrant" else "")
        return os.environ.get(name) or None

    @property
    def folder(self) -> str | None:
        return self.url if is_folder(self.kind, self.url) else None


def _holds_secret(url: str) -> bool:
    return any(map(_SECRET_IN_URL.search, (url, unquote(url.partition("?")[2]))))


def is_folder(kind: object, url: str) -> bool:
    """`localhost:6333` is a server's address that lacks its scheme."""
    return kind in FOLDER_KINDS and not re.search(r"://|^[^/]+:\d+$|^[^/]*[=:][^/]*@", url)
