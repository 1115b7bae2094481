"""Measures the scrubber: speed beside Presidio, recall, and harm to code.

Run as `python -m benchmarks.scrubbing`, with AKB_CORPUS naming the corpus.
"""

import argparse
import gzip
import io
import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator
from copy import deepcopy
from datetime import date
from pathlib import Path

import msgspec

from akb_assets.readers.registry import reader_for
from akb_assets.readers.source import Source
from akb_assets.schema import PLACEHOLDER, Episode, Turn
from akb_assets.scrub.rules import ScrubRules
from akb_assets.scrub.scrubber import Scrubber
from akb_assets.scrub.walking import Strings

WORKLOADS = {
    "Claude Code": "formats/claude-code-spotter",
    "SWE-bench": "traces/swebench-*",
    "tau-bench": "traces/tau-bench",
}
LABELS = (
    "EMAIL_ADDRESS CREDIT_CARD IBAN_CODE US_SSN IP_ADDRESS PHONE_NUMBER PERSON STREET_ADDRESS"
).split()
HALVES = ("development", "held-out")
PRESIDIO_SAMPLE_BYTES = 400_000
SECRET = b"benchmark"


def read_episodes(corpus: Path, folders: str) -> list[Episode]:
    episodes: list[Episode] = []
    for path in sorted(corpus.glob(f"{folders}/**/*.json*")):
        # The Claude Code logs were published with USER for their owner. Real logs name someone.
        content = re.sub(rb"(?<=home[/-])USER", b"jmarlowe", path.read_bytes())
        source = Source(str(path), io.BufferedReader(io.BytesIO(content)), path)
        if reader := reader_for(source):
            episodes += reader.read(source)
    return episodes


def scrubbed(scrubber: Scrubber, episodes: list[Episode]) -> tuple[list[Episode], float]:
    """Scrubbed copies, and the CPU seconds that scrubbing them took."""
    copies = deepcopy(episodes)
    started = time.process_time()
    for episode in copies:
        scrubber.scrub([episode])
    return copies, time.process_time() - started


def presidio_speed(texts: list[str]) -> float:
    """Bytes a CPU second of Presidio's default English pattern recognisers, on an even sample."""
    import tldextract
    from presidio_analyzer import RecognizerRegistry
    from presidio_analyzer.predefined_recognizers import SpacyRecognizer

    # Presidio's e-mail check would otherwise fetch the public suffix list.
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
    registry = RecognizerRegistry()
    registry.load_predefined_recognizers(languages=["en"])
    recognisers = [one for one in registry.recognizers if not isinstance(one, SpacyRecognizer)]

    def analyse(text: str) -> None:
        for recogniser in recognisers:
            recogniser.analyze(text, recogniser.supported_entities, None)

    analyse("Compile the patterns first: 212-555-0100")
    sample = texts[:: max(size_of(texts) // PRESIDIO_SAMPLE_BYTES, 1)]
    started = time.process_time()
    for text in sample:
        analyse(text)
    return size_of(sample) / (time.process_time() - started)


def size_of(texts: list[str]) -> int:
    return sum(len(text.encode(errors="replace")) for text in texts)


def speed_rows(workloads: dict[str, list[Episode]]) -> Iterator[tuple[str, str]]:
    """Both tools are given, and credited with, each episode's distinct strings."""
    for name, episodes in workloads.items():
        texts = [text for episode in episodes for text in Strings([episode]).all]
        # A scrubber remembers the texts that it has seen, so each attempt needs a new one.
        attempts = (scrubbed(Scrubber(SECRET, ScrubRules()), episodes) for _ in range(3))
        ours = size_of(texts) / min(seconds for _, seconds in attempts)
        theirs = presidio_speed(texts)
        yield (
            f"Speed, {name}",
            f"{ours / 1e6:.1f} MB/s; Presidio {theirs / 1e6:.2f} MB/s; {ours / theirs:.0f} times",
        )


def surviving(original: str, result: str) -> set[int]:
    """The positions in the original that are still there after scrubbing."""
    kept = [re.escape(piece) for piece in PLACEHOLDER.split(result)]
    match = re.fullmatch("(" + ").+?(".join(kept) + ")", original, re.DOTALL)
    assert match is not None
    return {at for group in range(1, len(kept) + 1) for at in range(*match.span(group))}


def recall(scrubber: Scrubber, sentences: list[dict]) -> dict[str, Counter[str]]:
    """A span is gone when no two letters or digits in a row are left, and hit when any went."""
    counts: dict[str, Counter[str]] = {label: Counter() for label in LABELS}
    for sentence in sentences:
        text = sentence["full_text"]
        turn = Turn("user", text)
        scrubber.scrub([Episode("sentence", [turn])])
        kept = surviving(text, turn.content)
        for span in sentence["spans"]:
            if span["entity_type"] in counts:
                places = range(span["start_position"], span["end_position"])
                left = "".join(text[at] if at in kept else " " for at in places)
                counts[span["entity_type"]].update(
                    spans=1, gone=not re.search(r"\w\w", left), hit=not kept.issuperset(places)
                )
    return counts


def recall_rows(scrubber: Scrubber, corpus: Path) -> Iterator[tuple[str, str]]:
    sentences = json.loads((corpus / "pii/labelled_sentences.json").read_bytes())
    for half in HALVES:
        for label, count in recall(scrubber, sentences[HALVES.index(half) :: 2]).items():
            gone, hit, spans = count["gone"], count["hit"], count["spans"]
            yield (
                f"Recall, {half} half, {label}",
                f"{gone / spans:.1%} gone ({gone} of {spans}); {hit / spans:.1%} hit",
            )


def text_of(episode: Episode) -> str:
    return re.sub(r"\\+n", " ", msgspec.json.encode([episode.turns, episode.metadata]).decode())


def personal_values(customer: dict, reservations: dict) -> dict[str, set[str]]:
    people = [{**customer["name"], "dob": customer["dob"]}, *customer["saved_passengers"]]
    for booking in customer["reservations"]:
        people += reservations[booking]["passengers"]
    days = [date.fromisoformat(person["dob"]) for person in people]
    return {
        "names": {person[key] for person in people for key in ("first_name", "last_name")},
        "addresses": {customer["address"][key] for key in ("address1", "address2", "zip")},
        "birth dates": {
            spelling
            for day in days
            for spelling in (str(day), f"{day:%B} {day.day}, {day.year}", f"{day:%m/%d/%Y}")
        },
    }


def customer_mentions(
    scrubber: Scrubber, corpus: Path, episodes: list[Episode]
) -> Iterator[tuple[str, list[re.Match[str]], list[re.Match[str]]]]:
    """For each run and sort of value, the mentions before and after scrubbing."""
    customers = json.loads((corpus / "pii/tau_airline_users.json").read_bytes())
    reservations = json.loads((corpus / "pii/tau_airline_reservations.json").read_bytes())
    for episode, result in zip(episodes, scrubbed(scrubber, episodes)[0], strict=True):
        before, after = text_of(episode), PLACEHOLDER.sub("<>", text_of(result))
        for customer in customers.keys() & set(re.findall(r"[a-z]+_[a-z]+_\d+", before)):
            for sort, values in personal_values(customers[customer], reservations).items():
                listed = "|".join(map(re.escape, values))
                mention = re.compile(rf"(?<![a-z0-9])(?:{listed})(?![a-z])", re.IGNORECASE)
                yield sort, list(mention.finditer(before)), list(mention.finditer(after))


def customer_rows(
    scrubber: Scrubber, corpus: Path, runs: list[Episode]
) -> Iterator[tuple[str, str]]:
    held: Counter[str] = Counter()
    left: Counter[str] = Counter()
    for sort, before, after in customer_mentions(scrubber, corpus, runs):
        held.update({sort: len(before), "all": len(before)})
        left.update({sort: len(after), "all": len(after)})
    for sort in sorted(held):
        gone = held[sort] - left[sort]
        yield f"Customers, {sort}", f"{gone / held[sort]:.2%} gone ({gone} of {held[sort]})"


def change_rows(
    scrubber: Scrubber, name: str, episodes: list[Episode]
) -> Iterator[tuple[str, str]]:
    """Home folders and e-mail addresses are personal. The other changes may not be."""
    kinds: Counter[str] = Counter()
    messages = doubtful = 0
    for episode in scrubbed(scrubber, episodes)[0]:
        for turn in episode.turns:
            found = {
                mark[1:-14] for mark in PLACEHOLDER.findall(msgspec.json.encode(turn).decode())
            }
            kinds.update(found)
            messages += 1
            doubtful += bool(found - {"USER", "EMAIL"})
    yield (
        f"Changed other than for a home folder or e-mail, {name}",
        f"{doubtful / messages:.2%} ({doubtful} of {messages} messages); "
        + ", ".join(f"{kind.lower()} {count}" for kind, count in kinds.most_common()),
    )


def abstract_rows(scrubber: Scrubber, corpus: Path) -> Iterator[tuple[str, str]]:
    """Science names genes, tests and illnesses like people. It also cites real ones."""
    with gzip.open(corpus / "documents/scifact/corpus.jsonl.gz") as lines:
        turns = [Turn("user", "{title}\n{text}".format(**json.loads(line))) for line in lines]
    for turn in turns:
        scrubber.scrub([Episode("abstract", [turn])])
    for half in HALVES:
        names = [turn.content.count("<NAME_") for turn in turns[HALVES.index(half) :: 2]]
        changed = sum(map(bool, names))
        yield (
            f"Abstracts that lose a name, {half} half",
            f"{changed / len(names):.1%} ({changed} of {len(names)}); {sum(names)} words",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--no-speed", action="store_true", help="skip the part that needs Presidio")
    parser.add_argument("--ner", action="store_true", help="measure recall with the ner extra")
    arguments = parser.parse_args()
    if not os.environ.get("AKB_CORPUS"):
        parser.error("set AKB_CORPUS to the corpus folder")
    corpus = Path(os.environ["AKB_CORPUS"])
    scrubber = Scrubber(SECRET, ScrubRules(ner=arguments.ner))
    rows = list(recall_rows(scrubber, corpus))
    if not arguments.ner:
        workloads = {name: read_episodes(corpus, folders) for name, folders in WORKLOADS.items()}
        rows += customer_rows(scrubber, corpus, workloads["tau-bench"])
        for name in ("Claude Code", "SWE-bench"):
            rows += change_rows(scrubber, name, workloads[name])
        rows += abstract_rows(scrubber, corpus)
        if not arguments.no_speed:
            rows += speed_rows(workloads)
    print("| What | Result |\n|---|---|")
    for what, result in rows:
        print(f"| {what} | {result} |")


if __name__ == "__main__":
    main()
