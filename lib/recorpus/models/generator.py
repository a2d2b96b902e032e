"""The `vllm` extractor: a language model with structured output, at temperature 0."""

import threading
from collections import Counter
from collections.abc import Sequence
from datetime import date

from recorpus.errors import UsageError
from recorpus.models import prompts, vllm_engine
from recorpus.models.extraction import Extraction, Schema
from recorpus.models.findings import assemble_windows
from recorpus.models.identity import Model, locate
from recorpus.models.prompts import Answer, Question
from recorpus.models.tokens import load_tokenizer
from recorpus.models.windows import Window, text_windows

_CONTEXT = 4096
_LONGEST_ANSWER = 2048
# Short enough that its names fit in an answer.
_LONGEST_PASSAGE = 768
_MESSAGE = "<<message>>"
# Some chat templates print today's date, which would make results depend on the clock.
_TODAY = date(2025, 1, 1)


class Generator:
    """vLLM chooses its own number of threads."""

    def __init__(
        self,
        model: Model,
        *,
        precision: str,
        device: str,
        threads: int,
        threshold: float,
        schema: Schema,
        engines: int,
    ) -> None:
        folder = locate(model)
        self._threshold, self._schema = threshold, schema
        self._context = min(model.max_tokens, _CONTEXT)
        self._answer_tokens = min(self._context // 2, _LONGEST_ANSWER)
        self._tokenizer = load_tokenizer(folder)
        self._opening, self._closing = (self._ids(part) for part in _chat_frame(model, str(folder)))
        # From here on, text that spells a control token is only text, and cannot end the turn.
        self._tokenizer.encode_special_tokens = True
        self._lock = threading.Lock()
        self._llm = vllm_engine.start(
            folder,
            precision=precision,
            device=device,
            context=self._context,
            engines=engines,
            generation_config="vllm",
            structured_outputs_config={"backend": "xgrammar", "disable_any_whitespace": True},
        )

    def extract(
        self, texts: Sequence[str], schemas: Sequence[Schema] | None = None
    ) -> tuple[list[Extraction], int]:
        schemas = [self._schema] * len(texts) if schemas is None else schemas
        plans, asked = [], []
        for text, schema in zip(texts, schemas, strict=True):
            empty = prompts.extraction_question("", schema)
            plans.append(self._windows(text, empty) if schema.entities else [])
            asked += [(text[window.start : window.end], schema) for window in plans[-1]]
        answers, tokens = self._ask([prompts.extraction_question(*pair) for pair in asked])
        found = (prompts.read_findings(*p, a) for p, a in zip(asked, answers, strict=True))
        extractions = [
            assemble_windows(text, plan, found, self._threshold)
            for text, plan in zip(texts, plans, strict=True)
        ]
        return extractions, tokens

    def induce(self, text: str) -> Schema:
        """The types that most of a document's windows propose, or else the recipe's."""
        windows = self._windows(text, prompts.induction_question(""))
        answers, _ = self._ask([prompts.induction_question(text[w.start : w.end]) for w in windows])
        entities = _commonest(answers, "entity_type")
        return Schema(entities, _commonest(answers, "relation_type")) if entities else self._schema

    def _windows(self, text: str, empty: Question) -> list[Window]:
        room = self._context - self._answer_tokens - len(self._prompt(empty))
        # Pieces are counted one by one, and may take a few more tokens once they are joined.
        budget = min(room * 3 // 4, _LONGEST_PASSAGE)
        return text_windows(text, lambda piece: len(self._ids(prompts.quote(piece)[1:-1])), budget)

    def _ask(self, questions: list[Question]) -> tuple[list[Answer], int]:
        from vllm import SamplingParams
        from vllm.sampling_params import StructuredOutputsParams

        if not questions:
            return [], 0
        inputs = [self._prompt(question) for question in questions]
        settings = [
            SamplingParams(
                temperature=0,
                max_tokens=self._answer_tokens,
                logprobs=0,
                structured_outputs=StructuredOutputsParams(json=question.shape),
            )
            for question in questions
        ]
        with self._lock:
            requests = [{"prompt_token_ids": ids} for ids in inputs]
            outputs = [r.outputs[0] for r in self._llm.generate(requests, settings, use_tqdm=False)]
        answers = []
        for output in outputs:
            chosen = (step[i] for i, step in zip(output.token_ids, output.logprobs, strict=True))
            answers.append(
                Answer(output.text, [(t.decoded_token or "", t.logprob) for t in chosen])
            )
        return answers, sum(map(len, inputs))

    def _prompt(self, question: Question) -> list[int]:
        return self._opening + self._ids(question.message) + self._closing

    def _ids(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)


def _chat_frame(model: Model, folder: str) -> list[str]:
    """What the model's chat template puts before and after a user's message."""
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
    if not tokenizer.chat_template:
        raise UsageError(f"The model {model.name} has no chat template, which vllm needs.")
    chat = tokenizer.apply_chat_template(
        [{"role": "user", "content": _MESSAGE}],
        tokenize=False,
        add_generation_prompt=True,
        enable_thinking=False,
        strftime_now=_TODAY.strftime,
    )
    return str(chat).split(_MESSAGE)


def _commonest(answers: list[Answer], key: str) -> dict[str, str]:
    proposals = [prompts.read_types(answer, key) for answer in answers]
    votes = Counter(name for proposal in proposals for name in proposal)
    return {
        name: next(proposal[name] for proposal in proposals if name in proposal)
        for name, _ in votes.most_common(prompts.MOST_TYPES)
    }
