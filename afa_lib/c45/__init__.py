"""The C4.5 tree learner, and its exact refit for one hypothetical cell."""

from afa_lib.c45.classifier import C45Classifier

__all__ = ["C45Classifier"]
