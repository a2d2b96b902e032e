"""Text as a model sees it. The chunker counts with the tokenizer that the embedder feeds from."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from recorpus.errors import UsageError
from recorpus.models.files import read_json
from recorpus.models.identity import Model, locate

if TYPE_CHECKING:
    from tokenizers import Tokenizer

COUNT_RULES = 1

# Kana, Han and Hangul.
CJK = (
    "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff\uff66-\uff9f"
    "\U00020000-\U000323af"
)
# A word ends after 32 characters, or a page of base64 would fit in any chunk.
_PLAIN_TOKEN = re.compile(rf"[^\W{CJK}]{{1,32}}|\S")
_BEYOND_ASCII_AND_PUNCTUATION = re.compile("[^\0-\x7f\u2010-\u2027]")
_CLASSES = bytes(
    ord("w" if re.match(r"\w", chr(b)) else " " if chr(b).isspace() else ".") for b in range(256)
)
# Enough texts to occupy the tokenizer's threads, and few enough that a GPU soon has work.
_TEXTS_AT_ONCE = 256


def load_tokenizer(folder: Path) -> "Tokenizer":
    """The model's tokenizer, without the cutting and padding that its file may ask for."""
    from tokenizers import Tokenizer, normalizers

    try:
        tokenizer: Tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    except Exception as error:  # The library raises nothing narrower.
        raise UsageError(f"Cannot read the tokenizer in {folder}: {error}") from error
    tokenizer.no_truncation()
    tokenizer.no_padding()
    if read_json(folder / "sentence_bert_config.json").get("do_lower_case"):
        steps = [tokenizer.normalizer] if tokenizer.normalizer else []
        tokenizer.normalizer = normalizers.Sequence([normalizers.Lowercase(), *steps])
    return tokenizer


def model_inputs(
    tokenizer: "Tokenizer", prompt: str, texts: Sequence[str], limit: int | None = None
) -> Iterator[list[int]]:
    """Token ids with prompt and special tokens, made lazily so that inference overlaps."""
    for start in range(0, len(texts), _TEXTS_AT_ONCE):
        batch = [prompt + text for text in texts[start : start + _TEXTS_AT_ONCE]]
        for text, encoding in zip(batch, tokenizer.encode_batch_fast(batch), strict=True):
            if limit is not None and len(encoding) > limit:
                bare = tokenizer.encode(text, add_special_tokens=False)
                bare.truncate(limit - tokenizer.num_special_tokens_to_add(False))
                encoding = tokenizer.post_process(bare)
            yield encoding.ids


class TokenCounter:
    """Counts in a model's tokens or, with no model, in words and punctuation."""

    def __init__(self, model: Model | None) -> None:
        self._tokenizer = load_tokenizer(locate(model)) if model else None
        self._prompt = model.document_prompt if model else ""

    def bare(self, texts: Sequence[str]) -> list[int]:
        """The lengths of the texts alone."""
        if self._tokenizer is None:
            return list(map(_plain_tokens, texts))
        encodings = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [len(encoding) for encoding in encodings]

    def full(self, texts: Sequence[str]) -> list[int]:
        """The lengths that the embedder feeds the model."""
        if self._tokenizer is None:
            return self.bare(texts)
        return [len(ids) for ids in model_inputs(self._tokenizer, self._prompt, texts)]


def _plain_tokens(text: str) -> int:
    """Most text can be counted by its bytes' classes, in a quarter of the time."""
    if text.isascii() or not _BEYOND_ASCII_AND_PUNCTUATION.search(text):
        classes = text.encode("ascii", "replace").translate(_CLASSES)
        if b"w" * 33 not in classes:
            return classes.count(b".") + (b" " + classes.replace(b".", b" ")).count(b" w")
    return len(_PLAIN_TOKEN.findall(text))
