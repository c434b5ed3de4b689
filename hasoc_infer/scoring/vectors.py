"""The mean emoji and hashtag vectors of each text: from memory, else Redis, else the encoder."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache
from safetensors.numpy import load_file

from hasoc_infer.arrays import Floats
from hasoc_infer.engines.base import Engine
from hasoc_infer.model.architecture import Architecture
from hasoc_infer.model.checkpoint import EMOJI_TABLE, Checkpoint
from hasoc_infer.text.inputs import Input, InputMaker

if TYPE_CHECKING:
    from hasoc_infer.scoring.redis_store import RedisStore

MEMORY_BYTES = 32 * 2**20
# A phrase's name in the caches starts with the encoder that embeds it.
OWN, FROZEN = "e", "f"


class SideVectors:
    def __init__(
        self, checkpoint: Checkpoint, maker: InputMaker, engine: Engine, redis_url: str | None
    ) -> None:
        self.lookups: Counter[str] = Counter(memory=0, redis=0, computed=0)
        self._manifest = manifest = checkpoint.manifest
        self._maker = maker
        self._engine = engine
        self._memory: LRUCache[str, Floats] = LRUCache(MEMORY_BYTES, lambda vector: vector.nbytes)
        self._emoji_table: dict[str, Floats] = {}
        if manifest.architecture.emoji == "word2vec":
            self._emoji_table = load_file(checkpoint.folder / EMOJI_TABLE)
        self._redis: RedisStore | None = None
        if redis_url:
            from hasoc_infer.scoring import redis_store

            namespace = f"{checkpoint.fingerprint[:16]}:{engine.precision}"
            self._redis = redis_store.RedisStore(redis_url, namespace)

    def of(self, inputs: Sequence[Input]) -> Floats:
        """Shape (inputs, members, emoji width + hashtag width)."""
        manifest = self._manifest
        return side_vectors(
            inputs,
            manifest.architecture,
            self._look_up,
            self._emoji_table,
            (manifest.members, manifest.emoji_width, manifest.hashtag_width),
        )

    def _look_up(self, names: Sequence[str]) -> dict[str, Floats]:
        found = {name: self._memory[name] for name in names if name in self._memory}
        self.lookups["memory"] += len(found)
        for tier, fetch in (("redis", self._read_redis), ("computed", self._compute)):
            if missing := [name for name in names if name not in found]:
                fetched = fetch(missing)
                self.lookups[tier] += len(fetched)
                self._memory.update(fetched)
                found.update(fetched)
        return found

    def _read_redis(self, names: Sequence[str]) -> dict[str, Floats]:
        stored = self._redis.read(names) if self._redis else {}
        shape = (self._manifest.members, -1)
        return {name: np.frombuffer(raw, np.float32).reshape(shape) for name, raw in stored.items()}

    def _compute(self, names: Sequence[str]) -> dict[str, Floats]:
        computed: dict[str, Floats] = {}
        engine = self._engine
        for prefix in (OWN, FROZEN):
            if own := [name for name in names if name[0] == prefix]:
                ids = [self._maker.tokens(name[1:]) for name in own]
                vectors = engine.encode(ids).vectors if prefix == OWN else engine.encode_frozen(ids)
                # Copied, or one cached row would keep its whole batch alive.
                computed.update(zip(own, map(np.copy, vectors), strict=True))
        if self._redis:
            self._redis.write({name: vector.tobytes() for name, vector in computed.items()})
        return computed


def side_vectors(
    inputs: Sequence[Input],
    architecture: Architecture,
    embed: Callable[[Sequence[str]], Mapping[str, Floats]],
    emoji_table: Mapping[str, Floats],
    sizes: tuple[int, int, int],
) -> Floats:
    """Each input's mean emoji vector, then its mean hashtag vector, for serving and training alike.

    `embed` is asked once, for all distinct phrases. `sizes` are the members and the two widths.
    """
    members, emoji_width, hashtag_width = sizes
    prefix = FROZEN if architecture.hashtags == "frozen-copy" else OWN
    hashtags = [[prefix + tag for tag in item.hashtags] for item in inputs]
    if architecture.emoji == "word2vec":
        emojis = [list(item.emojis) for item in inputs]
        emoji_vectors, vectors = emoji_table, embed([*dict.fromkeys(chain(*hashtags))])
    else:
        emojis = [[OWN + name for name in item.emojis] for item in inputs]
        emoji_vectors = vectors = embed([*dict.fromkeys(chain(*emojis, *hashtags))])
    return np.concatenate(
        [
            _means(emojis, emoji_vectors, (members, emoji_width)),
            _means(hashtags, vectors, (members, hashtag_width)),
        ],
        axis=2,
    )


def _means(
    groups: Sequence[Sequence[str]], vectors: Mapping[str, Floats], shape: tuple[int, ...]
) -> Floats:
    """The mean of each group's known vectors, or zeros where it has none."""
    means = np.zeros((len(groups), *shape), np.float32)
    for row, group in enumerate(groups):
        if known := [vectors[name] for name in group if name in vectors]:
            means[row] = sum(known) / len(known)
    return means
