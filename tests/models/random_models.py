"""Model folders with random weights, for machines and architectures that have no real ones."""

import json
import random

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

WORDS = [
    "the",
    "a",
    "river",
    "bank",
    "of",
    "Ada",
    "Lovelace",
    "works",
    "for",
    "Acme",
    "in",
    "London",
    "and",
    "Paris",
    "café",
    "東京",
    "42",
    ",",
    ".",
]
SMALL = {
    "hidden_size": 64,
    "num_attention_heads": 4,
    "num_hidden_layers": 2,
    "intermediate_size": 128,
    # Large enough that positions and attention matter to the result.
    "initializer_range": 0.15,
}
CONFIGS = {
    "bert": SMALL | {"max_position_embeddings": 512},
    "xlm-roberta": SMALL | {"max_position_embeddings": 514, "type_vocab_size": 1},
    "modernbert": SMALL
    | {"num_hidden_layers": 6, "local_attention": 16, "max_position_embeddings": 2048},
    "distilbert": {
        "dim": 64,
        "n_heads": 4,
        "n_layers": 2,
        "hidden_dim": 128,
        "initializer_range": 0.15,
    },
}
LABELS = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]
SPECIAL = {"cls_token": "[CLS]", "pad_token": "[PAD]", "sep_token": "[SEP]", "unk_token": "[UNK]"}


def sentences(lengths, seed=0):
    """Texts of so many words, each about one token."""
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=length)) for length in lengths]


def train_tokenizer(texts=None):
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=True)
    tokenizer.decoder = decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        special_tokens=list(SPECIAL.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    tokenizer.train_from_iterator(texts or sentences([500]), trainer)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", special_tokens=[("[CLS]", 0), ("[SEP]", 2)]
    )
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **SPECIAL)


def save_model(folder, family, *, pooling="mean", labels=False, texts=None, **settings):
    """Returns the folder's name. `texts` are what the tokenizer learns from."""
    tokenizer = train_tokenizer(texts)
    ids = {"pad_token_id": 1, "bos_token_id": 0, "eos_token_id": 2, "vocab_size": len(tokenizer)}
    if family == "modernbert":
        ids |= {"cls_token_id": 0, "sep_token_id": 2}
    if labels:
        settings["id2label"] = dict(enumerate(LABELS))
    config = transformers.AutoConfig.for_model(
        family, **CONFIGS.get(family, SMALL) | ids | settings
    )
    torch.manual_seed(0)
    kind = transformers.AutoModelForTokenClassification if labels else transformers.AutoModel
    network = kind.from_config(config)
    # Biases start at zero and norms at one, which would hide a graph that leaves them out.
    for parameter in network.parameters():
        if parameter.ndim == 1:
            parameter.data += 0.1 * torch.randn_like(parameter)
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    if not labels:
        save_pooling(folder, config.hidden_size, pooling_mode=pooling)
    return str(folder)


def save_pooling(folder, width, **settings):
    modules = [
        {
            "idx": index,
            "name": str(index),
            "path": path,
            "type": f"sentence_transformers.models.{kind}",
        }
        for index, (path, kind) in enumerate([("", "Transformer"), ("1_Pooling", "Pooling")])
    ]
    (folder / "modules.json").write_text(json.dumps(modules))
    (folder / "1_Pooling").mkdir(exist_ok=True)
    config = {"embedding_dimension": width, **settings}
    (folder / "1_Pooling" / "config.json").write_text(json.dumps(config))


def reference_rows(folder, sequences, *, labels=False):
    """What transformers itself computes in fp32, for one sequence at a time."""
    kind = transformers.AutoModelForTokenClassification if labels else transformers.AutoModel
    network = kind.from_pretrained(folder, dtype=torch.float32).eval()
    with torch.inference_mode():
        return [network(input_ids=torch.tensor([ids]))[0][0].numpy() for ids in sequences]


def token_ids(lengths, seed=0):
    rng = random.Random(seed)
    return [[rng.randrange(4, 256) for _ in range(length)] for length in lengths]
