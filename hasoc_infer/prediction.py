"""What the classifier says about one text."""

from dataclasses import dataclass
from typing import Literal, get_args

Label = Literal["HOF", "NOT"]
Abuse = Literal["HATE", "OFFN", "PRFN"]
Category = Literal[Abuse, "NONE"]
Flag = Literal["no_text", "unsupported_language"]

LABELS: tuple[Label, ...] = get_args(Label)
ABUSES: tuple[Abuse, ...] = get_args(Abuse)
CATEGORIES: tuple[Category, ...] = get_args(Category)


@dataclass(frozen=True, slots=True)
class Prediction:
    label: Label
    hof_score: float
    category: Category
    category_scores: dict[Abuse, float] | None
    flags: tuple[Flag, ...] = ()

    @classmethod
    def of(
        cls, hof_score: float, abuse_scores: tuple[float, ...] | None, flags: tuple[Flag, ...] = ()
    ) -> "Prediction":
        """`abuse_scores` follows `ABUSES`, and is None for a text that the gate stopped."""
        if abuse_scores is None:
            return cls("NOT", hof_score, "NONE", None, flags)
        scores = dict(zip(ABUSES, abuse_scores, strict=True))
        return cls("HOF", hof_score, max(scores, key=scores.__getitem__), scores, flags)
