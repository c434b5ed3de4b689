"""Texts that are made to cost time or memory. Each maker takes a length and gives a new text."""

import emoji

PIECES = [
    *"aA1 .,!-_/:;)@#&=\n",
    "la",
    "hai ",
    "а",
    "$",
    "ß",
    "क",
    "ि",
    "ﷺ",
    "\u0301",
    "\u200d",
    "🙂",
    "🇩",
    "\ud83d",
    "http://",
    "www.",
    "&amp;",
]
WORDS = "you they all such are so hate love kill stupid people women day game idiots why".split()  # noqa: SIM905


def makers(dice, patterns):
    """Known costly kinds, random repeating patterns, and mixtures of all of those."""

    def joined(make_part):
        def make(length):
            parts = []
            while length > 0:
                parts.append(make_part())
                length -= len(parts[-1]) + 1
            return " ".join(parts)

        return make

    def sentence():
        return " ".join(dice.choices(WORDS, k=4)) + "."

    def sentences_and_emoji(length):
        emojis = " ".join(dice.sample(sorted(emoji.EMOJI_DATA), min(1500, length // 20)))
        return f"{emojis} {joined(sentence)(length)}"

    def repeating(prefix, unit):
        return lambda length: prefix + unit * (length // len(unit))

    def mixed(parts):
        return lambda length: " ".join(kinds[name](length // len(parts)) for name in parts)

    kinds = {
        "distinct 48-letter hashtags": joined(lambda: "#" + "".join(dice.choices("aeinrst", k=48))),
        "spaced letters": joined(lambda: dice.choice("aeinrst")),
        "short sentences": joined(sentence),
        "short sentences and distinct emoji": sentences_and_emoji,
        "ligatures that unfold": joined(lambda: "ﷺ" * 8 + dice.choice(WORDS)),
    }
    picked = list(kinds)
    for _ in range(patterns):
        prefix, unit = dice.choice(PIECES), "".join(dice.choices(PIECES, k=dice.randint(1, 4)))
        kinds[ascii((prefix, unit))] = repeating(prefix, unit)
    mixtures = [[*dice.sample(picked, 2), dice.choice(list(kinds))] for _ in range(patterns // 4)]
    return kinds | {" + ".join(parts): mixed(parts) for parts in mixtures}
