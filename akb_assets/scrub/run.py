"""One run's scrubbing: rules, then what they gave away, then guesses, until nothing changes."""

from collections import Counter
from collections.abc import Sequence

from akb_assets.scrub import accounts
from akb_assets.scrub.engine import MAX_ROUNDS, Change, Engine
from akb_assets.scrub.judges import judged
from akb_assets.scrub.learned import Learned, recovered
from akb_assets.scrub.matching import encoded
from akb_assets.scrub.walking import Strings


class Run:
    def __init__(self, engine: Engine, strings: Strings) -> None:
        self._engine = engine
        self._strings = strings
        self._texts = strings.all.copy()
        self._history: list[int] = []
        """The index of each text that was rewritten, in order."""
        self._kinds: list[str] = []
        self._values_spread = 0
        self.learned = Learned()

    def scrub(self, marks: frozenset[str]) -> Counter[str]:
        """Rewrite the run's strings, and count the replacements by kind."""
        if marks:
            self.learned.add(recovered(self._texts, marks, self._engine.placeholder))
        cued = self._scrub_cued()
        self._settle()
        if self._history:
            originals, texts = self._strings.all, self._texts
            self._strings.replace(
                {originals[at]: texts[at] for at in self._history if at < len(originals)},
                {key: texts[at] for key, at in cued.items()},
            )
        return Counter(self._kinds)

    def _scrub_cued(self) -> dict[tuple[str, str], int]:
        """A value under a sensitive key is a text of its own: elsewhere it may be innocent."""
        places = {}
        for cue, value in self._strings.cued:
            data = encoded(value)
            if change := self._engine.change(data, judged(cue, data, 0, len(data))):
                places[cue, value] = len(self._texts)
                self._texts.append(value)
                self._apply(places[cue, value], change)
        return places

    def _settle(self) -> None:
        """A placeholder makes new word edges, so each step looks again at what changed since."""
        history = self._history
        seen = dict.fromkeys((self._match, self._spread, self._guess), -1)
        for _ in range(MAX_ROUNDS):
            before = len(history)
            for step, since in seen.items():
                seen[step] = len(history)
                if since < 0:
                    step(range(len(self._texts)))
                elif since < len(history):
                    step(sorted(set(history[since:])))
            if len(history) == before:
                return

    def _match(self, indexes: Sequence[int]) -> None:
        texts = self._texts
        changes = self._engine.matched(map(texts.__getitem__, indexes))
        found = [(at, change) for at in indexes if (change := changes[texts[at]])]
        if any(change.unfitted for _, change in found):
            revealed = [value for _, change in found for value in change.revealed]
            known = accounts.dashed_accounts([*self.learned.values, *revealed])
            found = [(at, self._engine.fitted(texts[at], change, known)) for at, change in found]
        for at, change in found:
            self._apply(at, change)

    def _spread(self, indexes: Sequence[int]) -> None:
        if len(self.learned.values) > self._values_spread:
            self._values_spread = len(self.learned.values)
            indexes = range(len(self._texts))
        if self._values_spread:
            texts = [self._texts[at] for at in indexes]
            for position, hits in self.learned.find(texts).items():
                if change := self._engine.change(encoded(texts[position]), hits):
                    self._apply(indexes[position], change)

    def _guess(self, indexes: Sequence[int]) -> None:
        texts, strings, engine = self._texts, self._strings, self._engine
        for prose, guessed in (
            (strings.typed, engine.guessed_in_typed),
            (strings.replies, engine.guessed_in_replies),
        ):
            if places := [at for at in indexes if at in prose]:
                changes = guessed([texts[at] for at in places])
                for at in places:
                    if change := changes[texts[at]]:
                        self._apply(at, change)

    def _apply(self, index: int, change: Change) -> None:
        self._texts[index] = change.text
        self._history.append(index)
        self._kinds += change.kinds
        self.learned.add(change.revealed)
