"""Text in, prediction out."""

from hasoc_infer.classifier import Classifier
from hasoc_infer.errors import BadRecordError, HasocError
from hasoc_infer.prediction import Prediction

__all__ = ["BadRecordError", "Classifier", "HasocError", "Prediction"]
