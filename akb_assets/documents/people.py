"""The people that a source lists, whose names must go wherever they stand."""

import re

from akb_assets.documents.sealing import tidy
from akb_assets.scrub import lexicon
from akb_assets.scrub.placeholders import keyed_placeholders

_LETTERS = re.compile(r"[^\W\d_]+")
_HANDLE = re.compile(r"(?<![\w.-])@?\w+(?:[.-]\w+)*(?![\w@])")
_NOT_NAMES = frozenset("agent bot customer team support help admin user system unknown".split())


class People:
    def __init__(self, secret: bytes) -> None:
        self._placeholder = keyed_placeholders(secret)
        self._words: set[str] = set()
        self._handles: set[str] = set()
        self._unspaced: set[str] = set()
        """Names in scripts that set no space between words."""

    def add(self, name: str) -> None:
        if "@" in name[1:] or not (words := _LETTERS.findall(name := tidy(name).lstrip("@"))):
            return
        is_role = not _NOT_NAMES.isdisjoint(map(str.lower, words))
        if " " not in name and not is_role:
            self._handles.add(name.lower())
        for word in words:
            if word.lower() == word.upper():
                self._unspaced.update([word, "".join(words)] if len(word) > 1 else ())
            # The plain words of `billing-alerts` or `Support Team` name nobody.
            elif not lexicon.is_ordinary(lower := word.lower()) or (
                not is_role and (lexicon.is_listed(lower) or (" " in name and word.istitle()))
            ):
                self._words.add(lower)

    def mask(self, name: str) -> str:
        return self._placeholder("NAME", tidy(name)) if name else "Someone"

    def named_in(self, text: str) -> list[str]:
        """Only these go to the scrubber, so that its work does not grow with the company."""
        if not self._words:
            return []
        return sorted(map(str.title, self._words.intersection(_LETTERS.findall(text.lower()))))

    def without_handles(self, text: str) -> str:
        """Replace what the scrubber would not take for a name."""
        if self._unspaced and not text.isascii():
            for name in sorted(self._unspaced, key=lambda name: (-len(name), name)):
                text = text.replace(name, self.mask(name)) if name in text else text
        return _HANDLE.sub(self._handle, text) if self._handles else text

    def _handle(self, found: re.Match[str]) -> str:
        handle = found[0].lstrip("@").lower()
        is_mention = found[0].startswith("@")
        if handle in self._handles and (is_mention or not handle.isalpha()):
            return "@" * is_mention + self.mask(handle)
        return found[0]
