"""A made-up moderation task, and a real encoder small enough to learn it in seconds."""

import json
import random

from click.testing import CliRunner

from training.cli import main

MARKERS = {"HATE": "vermin", "OFFN": "clown", "PRFN": "damn", "NONE": "lovely"}
WORDS = {
    "en": "the train was late again today and my coffee went cold",
    "de": "der Zug war heute wieder spät und größer als gedacht",
    "hi": "आज ट्रेन फिर देर से आई और चाय ठंडी हो गई",
}
EXTRAS = ["", "", "🎉", "#MatchDay", "@someone", "https://example.org/a"]


def toy_rows(count, languages=tuple(WORDS), seed=0):
    dice = random.Random(seed)
    rows = []
    for number in range(count):
        lang, category = dice.choice(languages), dice.choice([*MARKERS, "NONE", "NONE"])
        words = [*dice.sample(WORDS[lang].split(), 4), MARKERS[category], dice.choice(EXTRAS)]
        dice.shuffle(words)
        task1 = "NOT" if category == "NONE" else "HOF"
        text = " ".join(words).strip()
        rows.append({"id": number, "text": text, "lang": lang, "task1": task1, "task2": category})
    return rows


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def make_encoder(folder):
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, processors
    from transformers import PreTrainedTokenizerFast, XLMRobertaConfig, XLMRobertaModel

    words = " ".join([*WORDS.values(), *MARKERS.values(), "match day party popper привет"]).split()
    specials = ["<s>", "<pad>", "</s>", "<unk>"]
    pieces = [(piece, 0.0) for piece in specials]
    pieces += [(f"▁{word}", -2.0) for word in dict.fromkeys(words)]
    pieces += [(character, -9.0) for character in sorted({"▁", *"".join(words)})]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=3))
    tokenizer.add_special_tokens(specials)
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    config = XLMRobertaConfig(
        vocab_size=len(pieces),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=130,
    )
    XLMRobertaModel(config).save_pretrained(folder)
    return folder


def train_command(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result
