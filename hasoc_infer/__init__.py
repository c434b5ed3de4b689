"""Text in, prediction out."""

from typing import TYPE_CHECKING

from hasoc_infer.errors import BadRecordError, HasocError
from hasoc_infer.prediction import Prediction

__all__ = ["BadRecordError", "Classifier", "HasocError", "Prediction"]

if TYPE_CHECKING:
    from hasoc_infer.classifier import Classifier
else:
    # On first use, so that the GPU engine can be imported with torch and transformers alone.
    def __getattr__(name: str) -> object:
        if name != "Classifier":
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from hasoc_infer.classifier import Classifier

        return Classifier
