"""The scrubber that every way in passes."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import starmap

from akb_assets.schema import PLACEHOLDER, Episode, Turn
from akb_assets.scrub.custom import kind_of
from akb_assets.scrub.engine import Engine
from akb_assets.scrub.judges import name_words
from akb_assets.scrub.matching import Reach, encoded
from akb_assets.scrub.placeholders import NORMAL_FORMS, digest
from akb_assets.scrub.rules import ScrubRules
from akb_assets.scrub.run import Run
from akb_assets.scrub.walking import Strings, replace_ids

RULES_VERSION = 2
"""Raise this with any change to what the built-in rules match."""


@dataclass(frozen=True)
class Scrubbed:
    redactions: Counter[str]
    """Replacements by lower-case kind. A string that the run repeats counts once."""
    marks: frozenset[str]
    """Placeholders of the values that are removed throughout the run, those passed in included."""


class Scrubber:
    def __init__(self, secret: bytes, rules: ScrubRules) -> None:
        self._engine = Engine(secret, rules)
        self._kinds = sorted({*NORMAL_FORMS, *map(kind_of, rules.patterns)})
        settings = [rules.patterns, sorted(rules.names), sorted(rules.allow)]
        settings.append([rules.ner_model] if rules.ner else [])
        self.version = f"{RULES_VERSION}-{digest(secret, json.dumps(settings, sort_keys=True))}"

    def scrub(self, episodes: Sequence[Episode], marks: frozenset[str] = frozenset()) -> Scrubbed:
        """Scrub the pieces of one run in place. `marks` come from its earlier pieces."""
        engine = self._engine
        run = Run(engine, Strings(episodes))
        counts = run.scrub(marks)
        for piece in episodes:
            replace_ids(
                piece, lambda text: text and engine.scrub_alone(text, Reach.IDENTIFIER, counts)
            )
        return Scrubbed(counts, marks.union(starmap(engine.placeholder, run.learned.values)))

    def identifier(self, text: str) -> str:
        """Scrub an id, join key or path, the same way wherever it stands."""
        return self._engine.scrub_alone(text, Reach.IDENTIFIER, Counter())

    def text(self, text: str) -> str:
        """Scrub one string that is not prose. What `scrub` left, and any cut of it, stays."""
        return self._engine.scrub_alone(text, Reach.LONE_TEXT, Counter())

    def placeholders_of(self, value: str) -> list[str]:
        """Every text that may stand for this value in stored episodes."""
        engine = self._engine
        if not (value := value.strip()):
            return []
        forms = [engine.placeholder(kind, value) for kind in self._kinds]
        data = encoded(value)
        if as_name := engine.change(data, name_words(data)):
            forms.append(as_name.text)
        # A longer value, such as a whole address or a path, is stored as it would be scrubbed.
        forms += (self.identifier(value), self.text(value))
        typed = Turn("user", value)
        self.scrub([Episode("", [typed])])
        forms.append(typed.content)
        return [form for form in dict.fromkeys(forms) if PLACEHOLDER.search(form)]
