"""Fits the weights in akb_assets/answers/extracting.py to the tuning questions, and prints them.

python -m benchmarks.answer_weights [--hybrid] [--keep DIR]
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from akb_assets.answers.asking import retrieved
from akb_assets.answers.extracting import BY_MEANING, BY_WORDS, ranked_candidates
from akb_assets.answers.signs import Signs
from akb_assets.search.embedding import token_reader
from akb_assets.search.indexing import update_index
from benchmarks.harness import print_table, scratch
from benchmarks.search import QUESTIONS, labelled, searcher_over, settings_for

TUNING = ("questions.tsv", "questions_other.tsv")
PREFERENCE_PENALTY, SUPPORT_PENALTY = 0.15, 0.1
RIGHTLY_ANSWERED, WRONGLY_ANSWERED, UNANSWERABLE = 1, 0.4, 1.2
"""How much each sort of question counts in the fit of the support."""


class Asked(NamedTuple):
    is_answerable: bool
    signs: np.ndarray
    """A row for each candidate."""
    is_right: np.ndarray


def asked_in(folder: Path, embeddings: str) -> Iterator[Asked]:
    settings = settings_for(folder, embeddings)
    reader = token_reader(settings) if embeddings == "local" else None
    for name in TUNING:
        searcher = searcher_over(folder, QUESTIONS[name])
        update_index(settings, searcher.workspace)
        for kind, question, *pattern in labelled(name):
            hits = retrieved(settings, searcher, question).items
            if found := ranked_candidates(searcher, question, hits, reader):
                right = [any(re.search(p, each.quote, re.S) for p in pattern) for each in found]
                signs = np.array([each.signs for each in found], float)
                yield Asked(kind == "answerable", signs, np.array(right))


def bounds_of(weights: Signs) -> list[tuple[float | None, float | None]]:
    """Signs that are not in use stay out. Length is held, as a longer text holds more labels."""
    return [
        (weight, weight) if name == "length" or not weight else (None, None)
        for name, weight in weights._asdict().items()
    ]


def fit_preference(questions: list[Asked], held: Signs) -> np.ndarray:
    """Makes a right candidate the likeliest of each question's."""
    reachable = [each for each in questions if each.is_right.any()]

    def loss(weights: np.ndarray) -> float:
        scored = ((each.signs @ weights, each.is_right) for each in reachable)
        missed = sum(logsumexp(scores) - logsumexp(scores[right]) for scores, right in scored)
        return missed + PREFERENCE_PENALTY / 2 * weights @ weights

    return minimize(loss, held, bounds=bounds_of(held)).x


def fit_support(questions: list[Asked], preference: np.ndarray, held: Signs) -> np.ndarray:
    """Logistic regression on each question's preferred candidate. The last weight is the bias."""
    best = [(each, (each.signs @ preference).argmax()) for each in questions]
    signs = np.array([[*each.signs[at], 1] for each, at in best])
    is_answerable = np.array([each.is_answerable for each in questions])
    is_right = np.array([each.is_right[at] for each, at in best])
    counts = np.select(
        [is_right, is_answerable], [RIGHTLY_ANSWERED, WRONGLY_ANSWERED], UNANSWERABLE
    )

    def loss(weights: np.ndarray) -> float:
        missed = np.logaddexp(0, np.where(is_answerable, -1, 1) * (signs @ weights))
        return counts @ missed + SUPPORT_PENALTY / 2 * weights @ weights

    return minimize(loss, [*held, 0], bounds=[*bounds_of(held), (None, None)]).x


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hybrid", action="store_true", help="needs the embeddings extra")
    parser.add_argument("--keep", type=Path, help="keep the workdirs, and so the vectors, here")
    given = parser.parse_args()
    held = BY_MEANING if given.hybrid else BY_WORDS
    with scratch() as folder:
        questions = list(asked_in(given.keep or folder, "local" if given.hybrid else "off"))
    preference = fit_preference(questions, held.preference)
    *support, bias = fit_support(questions, preference, held.support).round(1)
    rows = zip(Signs._fields, preference.round(1), support, strict=True)
    print_table("Weights", ("Sign", "Preference", "Support"), [*rows, ("bias", "", bias)])


if __name__ == "__main__":
    main()
