"""As much of vLLM's interface as recorpus calls, for machines that lack it.

Token states come from transformers. As a language model, it proposes a text's first word as the
only entity type, and finds each capitalised word as the first type that it is offered.
"""

import json
import re
from types import SimpleNamespace

from tokenizers import Tokenizer

from .sampling_params import SamplingParams

__all__ = ["LLM", "SamplingParams"]


class LLM:
    def __init__(self, folder, *, pooler_config=None, **options):
        if pooler_config:
            from transformers import AutoModel

            self._network = AutoModel.from_pretrained(folder).float().eval()
            picks = {"CLS": 0, "LAST": -1, None: slice(None)}
            self._rows = picks[pooler_config["seq_pooling_type"]]
        else:
            self._tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")

    def encode(self, requests, **options):
        import torch

        with torch.inference_mode():
            states = [self._network(torch.tensor([r["prompt_token_ids"]]))[0][0] for r in requests]
        return [SimpleNamespace(outputs=SimpleNamespace(data=s[self._rows])) for s in states]

    def generate(self, requests, settings, **options):
        return [
            SimpleNamespace(outputs=[self._answer(request, each.structured_outputs.json)])
            for request, each in zip(requests, settings, strict=True)
        ]

    def _answer(self, request, shape):
        passage = self._tokenizer.decode(request["prompt_token_ids"]).rpartition("Text: ")[2]
        fields = shape["properties"]["entities"]["items"]["properties"]
        if "entity_type" in fields:
            found = [{"entity_type": re.search(r"\w+", passage)[0].lower(), "description": "any"}]
        else:
            kind = fields["type"]["enum"][0]
            found = [{"text": name, "type": kind} for name in re.findall("[A-Z][a-z]+", passage)]
        text = json.dumps({"entities": found})
        whole = SimpleNamespace(decoded_token=text, logprob=0.0)
        return SimpleNamespace(text=text, token_ids=[0], logprobs=[{0: whole}])
