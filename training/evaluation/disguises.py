"""Whether flagged posts stay flagged when their spelling is disguised."""

import re
from collections.abc import Callable, Sequence

from hasoc_infer import Classifier
from hasoc_infer.posts import MAX_CHARACTERS
from training.evaluation.hatecheck import Flagged

_WORD = re.compile(r"(?<!\S)(?![@#]|https?:|RT\b|&\w+;)\S+")
_LETTER = re.compile(r"[^\W\d_]")
_FULLWIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_CYRILLIC = str.maketrans("aceiopsxyABCEHKMOPTX", "асеіорѕхуАВСЕНКМОРТХ")
_DIGITS = str.maketrans("aeiostAEIOST", "431057431057")

DISGUISES: dict[str, Callable[[str], str]] = {
    "zero-width characters": lambda word: _LETTER.sub("\\g<0>\u200b", word),
    "combining characters": lambda word: _LETTER.sub("\\g<0>\u0336", word),
    "fullwidth letters": lambda word: word.translate(_FULLWIDTH),
    "look-alike letters": lambda word: word.translate(_CYRILLIC),
    "capitals": str.upper,
    "digits for letters": lambda word: word.translate(_DIGITS),
    "stretched letters": lambda word: re.sub("[aeiou]", lambda match: match[0] * 4, word, count=1),
    "spaced letters": lambda word: f" {' '.join(word)} ",
}


def disguised(text: str, name: str) -> str:
    """Every word but handles, links and hashtags."""
    return _WORD.sub(lambda match: DISGUISES[name](match[0]), text)[:MAX_CHARACTERS]


def judge_disguises(classifier: Classifier, flagged: Sequence[str]) -> dict[str, Flagged]:
    """Of the posts that a disguise changes, those that are still HOF."""
    by_disguise = {}
    for name in DISGUISES:
        if changed := [new for text in flagged if (new := disguised(text, name)) != text]:
            still = sum(p.label == "HOF" for p in classifier.classify(changed))
            by_disguise[name] = Flagged(len(changed), still)
    return by_disguise
