"""Turns text into search terms. Nothing in a query is ever an operator."""

import re
import sqlite3
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import TypeVar

from akb_assets.schema import PLACEHOLDER

TOKENIZER = "porter unicode61 remove_diacritics 2"
MAX_TERMS = 64

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from
    had has have he her here his how i if in into is it its ll m may me might must my no not of on
    or our re s shall she should so some such t than that the their them then there these they this
    those to us ve was we were what when where which who whom whose why will with would you your
    """.split()
)

# Scripts written without spaces: each character is a token, and a query asks for pairs of them.
_UNSPACED = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
_UNSPACED_CHARACTER = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[{_UNSPACED}]+|(?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+")
_LINK_TARGET = re.compile(r"(?<=\])\([^()\s]{1,2000}\)(?:\{:[^{}]{0,200}\})?")
_Term = TypeVar("_Term")


def valid(text: str) -> str:
    """Arguments and JSON can hold lone surrogates, which SQLite and UTF-8 refuse."""
    return text.encode(errors="replace").decode()


def prose(text: str) -> str:
    """Without what carries no meaning: the targets of links, and the hashes in placeholders."""
    return PLACEHOLDER.sub(lambda mark: mark[0][1:-14], _LINK_TARGET.sub("", text))


def indexed(text: str) -> str:
    """Text as the tokenizer is to get it."""
    text = _LINK_TARGET.sub("", text)
    if text.isascii():
        return text
    return _UNSPACED_CHARACTER.sub(r" \g<0> ", unicodedata.normalize("NFKC", text))


def words_in(text: str) -> list[str]:
    words = []
    for word in _WORD.findall(unicodedata.normalize("NFKC", text).lower()):
        if len(word) > 1 and _UNSPACED_CHARACTER.match(word):
            words += [" ".join(word[at : at + 2]) for at in range(len(word) - 1)]
        else:
            words.append(word)
    return words


def terms_of(query: str) -> list[str]:
    """Stop words count only where there is nothing else."""
    words = list(dict.fromkeys(words_in(query)))
    return bounded([word for word in words if word not in STOP_WORDS] or words)


def bounded(terms: list[_Term]) -> list[_Term]:
    """A long query keeps both its ends."""
    half = MAX_TERMS // 2
    return terms if len(terms) <= MAX_TERMS else terms[:half] + terms[-half:]


def any_of(terms: Iterable[str]) -> str:
    """An FTS5 expression. Terms hold no quotation mark, so each stays one string."""
    return " OR ".join(f'"{term}"' for term in terms)


def stems_of(texts: Sequence[str]) -> list[list[str]]:
    """Each text's tokens in order, exactly as the index has them."""
    stems: list[list[str]] = [[] for _ in texts]
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute(f"CREATE VIRTUAL TABLE t USING fts5(body, content='', tokenize='{TOKENIZER}')")
        db.execute("CREATE VIRTUAL TABLE tokens USING fts5vocab(t, instance)")
        db.executemany("INSERT INTO t (rowid, body) VALUES (?, ?)", enumerate(map(indexed, texts)))
        for at, stem in db.execute("SELECT doc, term FROM tokens ORDER BY doc, offset"):
            stems[at].append(stem)
    return stems
