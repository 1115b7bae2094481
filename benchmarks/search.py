"""Measures search on SciFact, answers to questions and scenarios, and the speed of search.

python -m benchmarks.search [relevance] [declining] [scenarios] [speed] [--hybrid] [--keep DIR]
"""

import argparse
import gzip
import json
import math
import random
import re
import sqlite3
import statistics
import subprocess
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path

from akb_assets.answers.asking import answer_to
from akb_assets.answers.deciding import decide
from akb_assets.search.indexing import update_index
from akb_assets.search.searching import Searcher
from akb_assets.search.terms import TOKENIZER, any_of, terms_of, words_in
from akb_assets.settings import Settings, load_settings
from akb_assets.store.snapshots import Snapshot
from benchmarks.harness import AKB, corpus, print_table, scratch

NDCG_TARGETS = {"off": 0.68, "local": 0.72}
LEAST_SHARE, MOST_RATIO = 0.9, 2
PASSAGES, TIMED_QUERIES = 100_000, 50
POLICIES = ("runbooks-pagerduty", "tau-bench/airline", "tau-bench/retail", "tau2-bench/telecom")
SAMPLE = Path(__file__).parents[1] / "data/sample/documents"
QUESTIONS = {
    "questions.tsv": POLICIES,
    "questions_other.tsv": ("sample", "skills-superpowers"),
    "questions_held_out.tsv": POLICIES,
}
SCENARIOS, VERDICTS = ("scenarios.tsv", "scenarios_held_out.tsv"), ("allowed", "denied")
SEARCHES = {"off": "keyword", "local": "hybrid"}


def added(workdir: Path, *paths: Path) -> Searcher:
    command = [*AKB, "docs", "add", *map(str, paths), "--workdir", str(workdir)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return Searcher(Snapshot.current(load_settings(workdir=workdir).shown_workspace()))


def settings_for(workdir: Path, embeddings: str = "off") -> Settings:
    return load_settings(workdir=workdir, answers={"embeddings": embeddings})


def claims(split: str) -> dict[str, set[str]]:
    """Each claim of a SciFact split, with the abstracts that its authors marked as evidence."""
    folder = corpus() / "documents/scifact"
    lines = (folder / "queries.jsonl").read_text().splitlines()
    texts = {query["_id"]: query["text"] for query in map(json.loads, lines)}
    relevant = defaultdict(set)
    for line in (folder / f"qrels/{split}.tsv").read_text().splitlines()[1:]:
        query, abstract, _ = line.split()
        relevant[texts[query]].add(abstract)
    return relevant


def ndcg(searcher: Searcher, settings: Settings, split: str) -> float:
    """An abstract ranks where its first passage does."""
    scores = []
    for claim, relevant in claims(split).items():
        found = searcher.search(settings, claim, "passage", 30)
        if found.note:
            sys.exit(found.note)
        ranked = list(dict.fromkeys(hit.part for hit in found.items))[:10]
        gain = sum(1 / math.log2(at + 2) for at, each in enumerate(ranked) if each in relevant)
        scores.append(gain / sum(1 / math.log2(at + 2) for at in range(min(len(relevant), 10))))
    return statistics.mean(scores)


def relevance(folder: Path, hybrid: bool) -> bool:
    workdir, rows, is_met = folder / "scifact", [], True
    searcher = added(workdir, corpus() / "documents/scifact/corpus.jsonl.gz")
    for embeddings, target in list(NDCG_TARGETS.items())[: 1 + hybrid]:
        settings = settings_for(workdir, embeddings)
        update_index(settings, searcher.workspace)
        train, test = (ndcg(searcher, settings, split) for split in ("train", "test"))
        rows.append((SEARCHES[embeddings], f"{train:.3f}", f"{test:.3f}", target))
        is_met &= test >= target
    print_table("SciFact nDCG@10", ("Search", "Train (tuned on)", "Test", "Target"), rows)
    return is_met


def labelled(name: str) -> list[list[str]]:
    """Without comments or a row of headings. A file that is not there has no rows."""
    path = Path(__file__).with_name(name)
    lines = path.read_text().splitlines() if path.exists() else []
    rows = [line.split("\t") for line in lines if line.strip() and not line.startswith("#")]
    return [row for row in rows if row[0] not in ("kind", "policy")]


def searcher_over(folder: Path, policies: Sequence[str]) -> Searcher:
    paths = [SAMPLE if name == "sample" else corpus() / "documents" / name for name in policies]
    return added(folder / re.sub(r"\W", "-", " ".join(policies)), *paths)


def declining(folder: Path, hybrid: bool) -> bool:
    """The target is for keywords alone."""
    rows, is_met = [], True
    for name, policies in QUESTIONS.items():
        if not (questions := labelled(name)):
            continue
        searcher = searcher_over(folder, policies)
        for embeddings in list(SEARCHES)[: 1 + hybrid]:
            settings = settings_for(folder, embeddings)
            if note := update_index(settings, searcher.workspace):
                sys.exit(note)
            asked, answered, right = Counter[str](), Counter[str](), 0
            for kind, question, *pattern in questions:
                answer = answer_to(settings, searcher, question).answer
                asked[kind] += 1
                answered[kind] += bool(answer)
                right += bool(
                    kind == "answerable" and answer and re.search(pattern[0], answer, re.S)
                )
            declined, total = asked - answered, asked["answerable"]
            shares = [(answered["answerable"], total), (right, total)]
            shares += [(declined[kind], asked[kind]) for kind in ("unanswerable", "nonsense")]
            rows.append((name, SEARCHES[embeddings], *(f"{some} of {of}" for some, of in shares)))
            refused = (declined["unanswerable"] + declined["nonsense"]) / (asked.total() - total)
            is_met &= (
                embeddings != "off" or min(refused, answered["answerable"] / total) >= LEAST_SHARE
            )
    headings = ("Answered", "Answered rightly", "Unanswerable declined", "Nonsense declined")
    print_table("Questions, with no model", ("Set", "Search", *headings), rows)
    return is_met


def scenarios(folder: Path, _hybrid: bool) -> bool:
    """Any decision but `allowed` and `denied` leaves the case to a person, and counts as unknown."""
    rules_of, rows, is_met = cache(lambda policy: searcher_over(folder, [policy]).rules), [], True
    for name in SCENARIOS:
        results = Counter[tuple[str, str]]()
        for policy, scenario, expected in labelled(name):
            decision: str = decide(rules_of(policy), scenario).decision
            results[expected, decision if decision in VERDICTS else "unknown"] += 1
        for expected in sorted({expected for expected, _ in results}):
            rows.append(
                (name, expected, *(results[expected, got] for got in (*VERDICTS, "unknown")))
            )
        given = sum(count for (_, got), count in results.items() if got in VERDICTS)
        is_met &= sum(results[each, each] for each in VERDICTS) >= LEAST_SHARE * given
    print_table("Scenarios", ("Set", "Expected", "Said allowed", "Said denied", "Left open"), rows)
    return is_met


def speed(folder: Path, _: bool) -> bool:
    """Passages of three sentences each, drawn with a fixed seed from the SciFact abstracts."""
    with gzip.open(corpus() / "documents/scifact/corpus.jsonl.gz") as lines:
        sentences = [each for line in lines for each in json.loads(line)["text"].split(". ")]
    draw, workdir = random.Random(0), folder / "large"
    texts = [". ".join(draw.sample(sentences, 3))[:2000] for _ in range(PASSAGES)]
    records = (
        json.dumps({"_id": f"r{at}", "title": "", "text": text}) for at, text in enumerate(texts)
    )
    (path := folder / "passages.jsonl").write_text("\n".join(records))
    searcher, settings = added(workdir, path), settings_for(workdir)
    (folder / "bare.sqlite").unlink(missing_ok=True)
    with closing(sqlite3.connect(folder / "bare.sqlite")) as bare:
        with bare:
            bare.execute(f"CREATE VIRTUAL TABLE t USING fts5(text, tokenize='{TOKENIZER}')")
            bare.executemany("INSERT INTO t VALUES (?)", ((text,) for text in texts))
        sql = "SELECT text FROM t WHERE t MATCH ? ORDER BY rank LIMIT 10"
        queries = list(claims("train"))[:TIMED_QUERIES]
        ours = cpu_seconds(lambda query: searcher.search(settings, query), queries)
        same, every = (
            cpu_seconds(
                lambda query, cut=cut: bare.execute(sql, [any_of(cut(query))]).fetchall(), queries
            )
            for cut in (terms_of, words_in)
        )
    rows = [("The same terms", f"{ours / same:.2f}"), ("Every word", f"{ours / every:.2f}")]
    title = f"Keyword search over {PASSAGES:,} passages, in CPU time"
    print_table(title, ("Bare FTS5 query, on an open connection", "AKB over bare"), rows)
    return ours / same <= MOST_RATIO


def cpu_seconds(run: Callable[..., object], queries: Sequence[str]) -> float:
    """The best of three rounds."""
    rounds = []
    for _ in range(3):
        start = time.process_time()
        for query in queries:
            run(query)
        rounds.append(time.process_time() - start)
    return min(rounds)


def main() -> None:
    parts = {part.__name__: part for part in (relevance, declining, scenarios, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[[], *parts])
    parser.add_argument("--hybrid", action="store_true", help="needs the embeddings extra")
    parser.add_argument("--keep", type=Path, help="keep the workdirs, and so the vectors, here")
    given = parser.parse_args()
    with scratch() as temporary:
        (folder := given.keep or temporary).mkdir(parents=True, exist_ok=True)
        results = [parts[name](folder, given.hybrid) for name in given.parts or parts]
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
