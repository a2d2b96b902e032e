"""Counts what guardrail flags and redaction patterns find in text that holds no attack.

The articles are JSON lines with a `body`. Every flag counts as a false positive.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path

from recorpus.formats import parse
from recorpus.models.tokens import TokenCounter
from recorpus.text.chunking import Chunker
from recorpus.text.flags import flags, hidden_spans
from recorpus.text.redaction import PATTERN_TYPES, Redactor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("articles", type=Path)
    parser.add_argument("--show", action="store_true", help="print each flagged chunk")
    options = parser.parse_args()

    chunker = Chunker(TokenCounter(None), max_tokens=384, overlap=0, min_tokens=8)
    redactor = Redactor(frozenset(PATTERN_TYPES), "tag")
    chunks: list[tuple[str, bool]] = []
    values: Counter[str] = Counter()
    for line in options.articles.read_bytes().splitlines():
        document = parse("markdown", json.loads(line)["body"].encode())
        spans = hidden_spans(document)
        chunks += [
            (chunk.text, any(start < chunk.end and chunk.start < end for start, end in spans))
            for chunk in chunker.chunks(document.sections)
        ]
        for section in redactor.redact(document, {}).sections:
            values.update({type: section.text.count(f"[{type.upper()}]") for type in PATTERN_TYPES})

    start = time.process_time()
    found = [flags(text, hidden) for text, hidden in chunks]
    seconds = time.process_time() - start

    for name in ("prompt_injection", "hidden_text"):
        flagged = [text for (text, _), names in zip(chunks, found, strict=True) if name in names]
        print(f"{name}: {len(flagged)} of {len(chunks):,} chunks, {len(flagged) / len(chunks):.2%}")
        for text in flagged if options.show else ():
            print(f"  {text!r}")
    print(f"CPU: {seconds * 1e9 / sum(len(text.encode()) for text, _ in chunks):.0f} µs per kB")
    print("Redacted:", ", ".join(f"{count} {type}" for type, count in values.items()))


if __name__ == "__main__":
    main()
