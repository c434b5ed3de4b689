"""Shrink a model by dropping the vocabulary that its languages do not use."""

import copy
import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import emoji
from torch import nn

from hasoc_infer.errors import HasocError
from hasoc_infer.text.emojis import describe
from hasoc_infer.text.inputs import Input
from hasoc_infer.text.languages import count_scripts
from training.model import Model

# A sighting in a tweet counts as much as a word that makes up one in a million.
_WORD_COUNTS_PER_SIGHTING = 100


def trim_vocabulary(model: Model, texts: Iterable[str], size: int) -> Model:
    """Keep the `size` most used pieces, and among them every character of the model's scripts."""
    tokenizer = json.loads(model.tokenizer_json)
    if tokenizer["model"]["type"] != "Unigram":
        raise HasocError("Only a Unigram vocabulary, such as XLM-R's, can be trimmed.")
    pieces = [piece for piece, _ in tokenizer["model"]["vocab"]]
    needed = {token["id"] for token in tokenizer["added_tokens"]}
    needed |= {i for i, piece in enumerate(pieces) if _is_served_character(piece, model.scripts)}
    if size < len(needed):
        raise HasocError(f"The vocabulary needs at least {len(needed)} pieces for these scripts.")
    wanted = [i for i, _ in _usage(model, texts).most_common() if i not in needed]
    kept = sorted([*needed, *wanted[: size - len(needed)]])
    ensemble = copy.deepcopy(model.ensemble)
    for encoder in ensemble.encoders():
        rows = encoder.get_input_embeddings().get_parameter("weight")[kept].detach()
        encoder.set_input_embeddings(nn.Embedding(len(kept), rows.shape[1], _weight=rows))
        encoder.config.vocab_size = len(kept)
    return replace(model, ensemble=ensemble, tokenizer_json=_renumbered(tokenizer, kept))


def _is_served_character(piece: str, scripts: list[str]) -> bool:
    """Digits, punctuation and vowel signs have no script here, so they all stay."""
    return len(piece) == 1 and count_scripts(piece).keys() <= set(scripts)


def _usage(model: Model, texts: Iterable[str]) -> Counter[int]:
    usage: Counter[int] = Counter()

    def count(text: str, weight: int) -> None:
        for window in model.maker.windows(Input(text, (), ())):
            for piece in window.ids or model.maker.tokens(window.text):
                usage[piece] += weight

    for text in texts:
        count(model.maker.prepare(text).text, _WORD_COUNTS_PER_SIGHTING)
    for symbol in emoji.EMOJI_DATA:
        count(describe(symbol), _WORD_COUNTS_PER_SIGHTING)
    for word, times in model.word_counts.items():
        count(word if model.architecture.respell else f"{word} {word.capitalize()}", times // 10)
    return usage


def _renumbered(tokenizer: dict[str, Any], kept: list[int]) -> str:
    new_id = {old: new for new, old in enumerate(kept)}
    tokenizer["model"]["vocab"] = [tokenizer["model"]["vocab"][old] for old in kept]
    tokenizer["model"]["unk_id"] = new_id[tokenizer["model"]["unk_id"]]
    for token in tokenizer["added_tokens"]:
        token["id"] = new_id[token["id"]]
    for special in tokenizer["post_processor"]["special_tokens"].values():
        special["ids"] = [new_id[old] for old in special["ids"]]
    return json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))
