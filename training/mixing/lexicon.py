"""What the variations know about words: from lists, from labels, and from a sentence encoder."""

import tomllib
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from importlib.resources import files
from typing import Any

import regex
import torch
import wordfreq
from transformers import AutoModel, AutoTokenizer

from hasoc_infer.engines.batching import encode_in_batches
from hasoc_infer.model.architecture import Architecture
from hasoc_infer.model.checkpoint import Checkpoint
from hasoc_infer.model.network import Network
from hasoc_infer.text.inputs import InputMaker
from training.data.examples import Example
from training.recipe import DEFAULT_STUDENT
from training.words.swearing import listed, swear_list, with_swear_words

LISTS: dict[str, Any] = tomllib.loads((files(__package__) / "words.toml").read_text("utf-8"))
LANGUAGES = ("en", "de", "hi")
WORD = regex.compile(r"(?<![@#\w])\p{L}[\p{L}\p{M}]*(?:['’]\p{L}+)?")

_WORDS_PER_LANGUAGE = 9000
_HOSTILE = "hate disgusting stupid kill worthless terrible ban never dangerous angry liar".split()  # noqa: SIM905
_KIND = "love wonderful thanks welcome today friend table music".split()  # noqa: SIM905
_UNFRIENDLY_SHARE = 0.14
_FUNCTION_WORDS = 150
_FEWEST_EXPECTED = 4
_RUDE_RATIO = 0.3
_NEIGHBOURS = 10


def words_in(text: str) -> set[str]:
    return set(WORD.findall(text.casefold()))


class Lexicon:
    def __init__(self, data_sets: Iterable[Sequence[Example]]) -> None:
        forms = (form for group in LISTS["groups"] for own in group.values() for form in own)
        self._group_words = words_in(" ".join(forms))
        self.rude = (_rude_words(data_sets) - self._group_words) | set(listed("doubtful"))

    def swears(self, text: str) -> bool:
        return self._maker.prepare(text).swears

    @cached_property
    def _maker(self) -> InputMaker:
        bundled = Checkpoint.open()
        counts = with_swear_words(bundled.word_counts())
        architecture = bundled.manifest.architecture
        return InputMaker(bundled.tokenizer_json(), counts, {}, architecture, swear_list(counts))

    @cached_property
    def unfriendly(self) -> dict[str, set[str]]:
        """Per language: rude words, and those that the encoder places nearest to hostile ones."""
        direction = self._embed(_HOSTILE).mean(0) - self._embed(_KIND).mean(0)
        found = {}
        for language, (words, vectors) in self._vocabularies.items():
            nearest = (vectors @ direction).topk(round(_UNFRIENDLY_SHARE * len(words))).indices
            people = words_in(" ".join(LISTS["people"][language] + LISTS["person"][language]))
            hostile = {words[row] for row in nearest if row >= _FUNCTION_WORDS}
            found[language] = (hostile - self._group_words - people) | self.rude
        return found

    def dictionary(self, language: str) -> dict[str, str]:
        """The nearest word in `language` to each common English one."""
        (english, sources), (words, targets) = (self._vocabularies[x] for x in ("en", language))
        similarity = sources @ targets.T
        # Some words lie near to everything, and rare ones are the less likely meaning.
        crowding = similarity.topk(_NEIGHBOURS, dim=0).values.mean(0)
        rarity = 0.02 * torch.arange(10, 10 + len(words)).log()
        nearest = (2 * similarity - crowding - rarity).argmax(1)
        entries = (entry.split(":") for entry in LISTS["translations"][language].split())
        return {word: words[row] for word, row in zip(english, nearest, strict=True)} | {
            word: other.replace("_", " ") for word, other in entries
        }

    @cached_property
    def _vocabularies(self) -> dict[str, tuple[list[str], torch.Tensor]]:
        lists = {
            language: [
                word
                for word in wordfreq.top_n_list(language, _WORDS_PER_LANGUAGE)
                if WORD.fullmatch(word) and _belongs_to(language, word)
            ]
            for language in LANGUAGES
        }
        return {language: (words, self._embed(words)) for language, words in lists.items()}

    @cached_property
    def _encoder(self) -> tuple[Any, Network]:
        network = Network(Architecture(), AutoModel.from_pretrained(DEFAULT_STUDENT))
        return AutoTokenizer.from_pretrained(DEFAULT_STUDENT), network.eval()

    @torch.no_grad()
    def _embed(self, words: Sequence[str]) -> torch.Tensor:
        tokenizer, network = self._encoder
        ids = tokenizer(words)["input_ids"]
        vectors = encode_in_batches(network.encode, ids, 1024, torch.device("cpu"))
        return torch.nn.functional.normalize(vectors)


def _belongs_to(language: str, word: str) -> bool:
    """The German and Hindi lists hold many English words."""
    return wordfreq.word_frequency(word, language) >= wordfreq.word_frequency(word, "en")


def _rude_words(data_sets: Iterable[Sequence[Example]]) -> set[str]:
    """Words that are far rarer in NOT rows than their data sets' shares of NOT suggest."""
    seen: Counter[str] = Counter()
    expected: dict[str, float] = {}
    for examples in data_sets:
        labelled = [e for e in examples if e.task1 and "hateful" not in e.fields]
        share = sum(e.task1 == "NOT" for e in labelled) / max(len(labelled), 1)
        for example in labelled:
            for word in words_in(example.text):
                expected[word] = expected.get(word, 0) + share
                seen[word] += example.task1 == "NOT"
    return {w for w, n in expected.items() if n >= _FEWEST_EXPECTED and seen[w] < _RUDE_RATIO * n}
