"""The one search: BM25, joined with the likeness of embeddings where there are any."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np
from numpy.typing import NDArray

from akb_assets.errors import AkbError
from akb_assets.rules.published import contradictions_of, rules_of
from akb_assets.rules.records import Contradiction, Rule
from akb_assets.search.embedding import Embedder, Vectors, embedder_of
from akb_assets.search.indexing import ROWS_OF, opened
from akb_assets.search.records import Found, Hit, HitKind
from akb_assets.search.terms import any_of, terms_of, valid
from akb_assets.settings import Settings
from akb_assets.store.snapshots import Snapshot

TITLE_WEIGHT = 2.0
KEYWORD_SHARE = 0.6
FUSION_DEPTH = 100
MIN_LIKENESS = 0.2
"""Below this cosine a text is merely the nearest, not near."""

_ALL_ROWS = range(1 << 62)
Scores = dict[int, float]


@dataclass(frozen=True)
class _Matrix:
    state: tuple[str, str]
    rows: NDArray[np.int64]
    vectors: Vectors


class Searcher:
    """Searches one snapshot. Threads may share it; drop it with the snapshot."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.workspace = snapshot, snapshot.workspace
        self._matrix: _Matrix | None = None

    @cached_property
    def rules(self) -> list[Rule]:
        return rules_of(self.snapshot)

    @cached_property
    def contradictions(self) -> list[Contradiction]:
        return contradictions_of(self.snapshot)

    def search(
        self, settings: Settings, query: str, kind: HitKind | None = None, limit: int = 10
    ) -> Found:
        """Best first. The query is scrubbed before it goes to an endpoint, and is not stored."""
        found, rows = Found([], 0), ROWS_OF[kind] if kind else _ALL_ROWS
        if not (terms := terms_of(query := valid(query))):
            return found
        with opened(self.workspace, self.snapshot.pointer.file) as index:
            index.execute("BEGIN")
            depth, alike = max(limit, FUSION_DEPTH), None
            try:
                if embedder := embedder_of(settings, self.workspace):
                    alike = self._by_meaning(index, embedder, query, rows, depth)
            except AkbError as error:
                found.note = f"Search uses keywords alone. {error}"
            scores = _by_keyword(index, terms, rows, limit if alike is None else depth)
            if alike is not None:
                scores, found.method = _fused(scores, alike), "hybrid"
            found.items = _hits(index, scores, limit)
        found.total = len(found.items)
        return found

    def with_any(self, terms: list[str], kind: HitKind, limit: int) -> list[Hit]:
        """By keyword alone. A term is a word or a phrase, as `words_in` gives them."""
        if not terms:
            return []
        with opened(self.workspace, self.snapshot.pointer.file) as index:
            index.execute("BEGIN")
            return _hits(index, _by_keyword(index, terms, ROWS_OF[kind], limit), limit)

    def rarity(self, terms: Iterable[str]) -> dict[str, float]:
        """Each term's inverse document frequency, from 0 (everywhere) to 1 (nowhere)."""
        with opened(self.workspace, self.snapshot.pointer.file) as index:
            total = index.execute("SELECT count(*) FROM entries").fetchone()[0]
            sql = "SELECT count(*) FROM words WHERE words MATCH ?"
            counts = {term: index.execute(sql, (any_of([term]),)).fetchone()[0] for term in terms}
        most = log(2 * total + 4)
        return {term: log((total + 2) / (count + 0.5)) / most for term, count in counts.items()}

    def _by_meaning(
        self, index: sqlite3.Connection, embedder: Embedder, query: str, rows: range, depth: int
    ) -> Scores:
        state = index.execute("SELECT snapshot, embedder FROM state").fetchone()
        if state[1] != embedder.name:
            raise AkbError("Not everything is embedded yet: `akb build` or `akb search` does that.")
        if (matrix := self._matrix) is None or matrix.state != state:
            matrix = self._matrix = _loaded(index, state)
        start, stop = np.searchsorted(matrix.rows, [rows.start, rows.stop])
        if start == stop:
            return {}
        if len(asked := embedder([query])[0]) != matrix.vectors.shape[1]:
            raise AkbError("The embedder's vectors changed in size. Give the new model a new name.")
        likeness = matrix.vectors[start:stop] @ asked
        best = np.argpartition(-likeness, min(depth, len(likeness)) - 1)[:depth]
        best = best[likeness[best] >= MIN_LIKENESS]
        return dict(zip(matrix.rows[start + best].tolist(), likeness[best].tolist(), strict=True))


def _hits(index: sqlite3.Connection, scores: Scores, limit: int) -> list[Hit]:
    sql = "SELECT kind, id, source, part, title, text, ? FROM entries WHERE row = ?"
    best = sorted(scores, key=lambda row: -scores[row])[:limit]
    hits = [Hit(*index.execute(sql, (scores[row], row)).fetchone()) for row in best]
    return sorted(hits, key=lambda hit: (-hit.score, hit.kind, hit.id))


def _loaded(index: sqlite3.Connection, state: tuple[str, str]) -> _Matrix:
    rows, data = [], bytearray()
    sql = (
        "SELECT row, vector FROM entries JOIN vectors USING (meaning) WHERE embedder = ? ORDER BY 1"
    )
    for row, vector in index.execute(sql, (state[1],)):
        rows.append(row)
        data += vector
    vectors = np.frombuffer(data, np.float32).reshape(len(rows), -1 if rows else 0)
    return _Matrix(state, np.array(rows, np.int64), vectors)


def _by_keyword(index: sqlite3.Connection, terms: list[str], rows: range, depth: int) -> Scores:
    return dict(
        index.execute(
            f"SELECT rowid, -bm25(words, {TITLE_WEIGHT}, 1) AS score FROM words "
            "WHERE words MATCH ? AND rowid >= ? AND rowid < ? ORDER BY score DESC LIMIT ?",
            (any_of(terms), rows.start, rows.stop, depth),
        )
    )


def _fused(by_keyword: Scores, by_meaning: Scores) -> Scores:
    """A weighted sum, each list scaled from the best score that it left out to its own best."""
    fused: Scores = defaultdict(float)
    lists = ((by_keyword, 0.0, KEYWORD_SHARE), (by_meaning, MIN_LIKENESS, 1 - KEYWORD_SHARE))
    for scores, floor, share in lists:
        ranked = sorted(scores.values(), reverse=True)
        floor = ranked[FUSION_DEPTH - 1] if len(ranked) >= FUSION_DEPTH else floor
        for row, score in scores.items():
            fused[row] += share * (max(score - floor, 0) + 1e-12) / (ranked[0] - floor + 1e-12)
    return fused
