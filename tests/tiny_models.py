"""Small random models, one for each tokenizer family and architecture."""

import re
import string

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from tests.support import EXAMPLE

FAMILIES = ("bert", "gpt2", "xlm-roberta")
LIMIT = 192
DEPTH = 3
WIDTH = 32
SIZES = {"hidden_size": WIDTH, "num_hidden_layers": DEPTH, "num_attention_heads": 2, "intermediate_size": 64}


# Vocabularies are made by rule, because the tokenizer trainers differ from run to run.
LETTERS = string.ascii_letters + string.digits + string.punctuation
WORDS = sorted(set(re.findall(r"\b[a-z]{2,4}", EXAMPLE.read_text())))


def _numbered(tokens):
    return {token: number for number, token in enumerate(dict.fromkeys(tokens))}


def _wrapped(tokenizer, template=None, **special):
    if template:
        added = [(token, tokenizer.token_to_id(token)) for token in template.split() if token != "$A"]
        tokenizer.post_processor = processors.TemplateProcessing(single=template, special_tokens=added)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **special)


def word_piece():
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", *LETTERS, *(f"##{letter}" for letter in LETTERS), *WORDS]
    tokenizer = Tokenizer(models.WordPiece(_numbered(pieces), unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), pre_tokenizers.BertPreTokenizer()
    return _wrapped(tokenizer, "[CLS] $A [SEP]", unk_token="[UNK]", pad_token="[PAD]", sep_token="[SEP]")


def byte_level():
    merges = list(dict.fromkeys((f"Ġ{word[:n]}", word[n]) for word in WORDS for n in range(len(word))))
    pieces = ["<s>", *sorted(pre_tokenizers.ByteLevel.alphabet()), *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE(_numbered(pieces), merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    return _wrapped(tokenizer, eos_token="<s>")


def sentence_piece(template="<s> $A </s>", **options):
    pieces = ["<s>", "<pad>", "</s>", "<unk>", "▁", *LETTERS, *(f"▁{word}" for word in WORDS)]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in pieces], unk_id=3))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Nmt(), normalizers.NFKC()])
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    return _wrapped(tokenizer, template, unk_token="<unk>", pad_token="<pad>", bos_token="<s>", **options)


ARCHITECTURES = {
    "bert": (word_piece, SIZES | {"max_position_embeddings": LIMIT}),
    "gpt2": (
        byte_level,
        {"n_embd": WIDTH, "n_layer": DEPTH, "n_head": 2, "n_positions": LIMIT, "bos_token_id": 0, "eos_token_id": 0},
    ),
    "xlm-roberta": (sentence_piece, SIZES | {"max_position_embeddings": LIMIT + 2}),
    "mpnet": (sentence_piece, SIZES | {"max_position_embeddings": LIMIT + 2}),
    "xlnet": (
        lambda: sentence_piece("$A </s> <s>", padding_side="left"),
        {"d_model": WIDTH, "n_layer": DEPTH, "n_head": 2, "d_inner": 64},
    ),
    "t5": (
        lambda: sentence_piece("$A </s>"),
        {"d_model": WIDTH, "num_layers": DEPTH, "num_heads": 2, "d_kv": 16, "d_ff": 64},
    ),
}
# Made only by the tests that need them.
UNUSUAL = {
    "mixtral": (sentence_piece, SIZES | {"num_key_value_heads": 2, "num_local_experts": 4}),
    "qwen3_moe": (
        byte_level,
        SIZES | {"num_key_value_heads": 2, "num_experts": 8, "num_experts_per_tok": 3, "moe_intermediate_size": 48},
    ),
    "fnet": (word_piece, SIZES),
    "nystromformer": (word_piece, SIZES),
    "convbert": (word_piece, SIZES | {"embedding_size": WIDTH}),
}


def save_model(kind, folder, seed=0, **changes):
    make_tokenizer, sizes = (ARCHITECTURES | UNUSUAL)[kind]
    tokenizer = make_tokenizer()
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, vocab_size=len(tokenizer), **sizes | changes)
    model = transformers.AutoModel.from_config(config)
    with torch.no_grad():  # The usual small weights would leave a token nearly blind to its context.
        for parameter in model.parameters():
            parameter.add_(0.15 * torch.randn_like(parameter))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


class PlainLoop:
    """The independent reference: one text at a time, through transformers alone."""

    def __init__(self, name):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32).eval()
        self.model = model.get_encoder() if model.config.is_encoder_decoder else model

    def positions(self, text, start, end):
        encoded = self.tokenizer(text, return_offsets_mapping=True)
        inside = set(range(start, end))
        return encoded["input_ids"], [
            i for i, span in enumerate(encoded["offset_mapping"]) if inside & set(range(*span))
        ]

    def tokens(self, text, start, end):
        """A decoder reads a full stop before a target that has its text's first token."""
        ids, positions = self.positions(text, start, end)
        if 0 in positions and self.model.config.model_type in ("gpt2", "qwen3_moe"):
            return self.positions(". " + text, start + 2, end + 2)
        return ids, positions

    @torch.no_grad()
    def of_ids(self, ids, positions):
        states = self.model(input_ids=torch.tensor([ids]), output_hidden_states=True).hidden_states
        return torch.cat(states)[:, positions].mean(dim=1).numpy()

    def __call__(self, text, start, end):
        """(layers, width)"""
        return self.of_ids(*self.tokens(text, start, end))
