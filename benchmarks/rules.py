"""How well documents compile into rules.

    AKB_CORPUS=... python -m benchmarks.rules [--model-url URL --model NAME]

With a model only the two airline policies are compiled, at three calls a passage.
"""

import argparse
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from akb_assets.build_report import BuildReport
from akb_assets.defs.running import run_build
from akb_assets.documents import library
from akb_assets.documents.adding import add_documents
from akb_assets.llm.settings import LlmSettings
from akb_assets.rules.published import contradictions_of, rules_of
from akb_assets.rules.records import Rule
from akb_assets.rules.versions import diff_between
from akb_assets.settings import Settings
from akb_assets.store.snapshots import Snapshot
from benchmarks import rules_labels
from benchmarks.harness import corpus, print_table, scratch


@dataclass
class Compiled:
    settings: Settings
    report: BuildReport
    snapshot: Snapshot

    @property
    def rules(self) -> list[Rule]:
        return rules_of(self.snapshot)


def compile_into(settings: Settings, paths: Sequence[Path]) -> Compiled:
    workspace = settings.open_workspace()
    add_documents(settings, workspace, [str(path) for path in paths])
    report = run_build(settings, workspace)
    return Compiled(settings, report, Snapshot.current(workspace))


@contextmanager
def fresh(llm: LlmSettings) -> Iterator[Settings]:
    with scratch() as folder:
        yield Settings.model_construct(workdir=folder, llm=llm)


def meets(rule: Rule, label: rules_labels.Label) -> bool:
    _, words, limit = label
    if not all(word in rule.rule.lower() for word in words.split()):
        return False
    if limit is None:
        return rule.polarity == "forbids" or rule.is_exclusive
    return any((each.comparator, each.value) == limit for each in rule.quantities)


def recall(rules: list[Rule], labels: list[rules_labels.Label]) -> list[object]:
    missed = [label[0] for label in labels if not any(meets(rule, label) for rule in rules)]
    found = len(labels) - len(missed)
    return [len(rules), f"{found} of {len(labels)} ({found / len(labels):.0%})", ", ".join(missed)]


def quotations(compiled: Compiled) -> str:
    """Against the stored document, which is scrubbed, and not against the passage."""
    evidence = [each for rule in compiled.rules for each in rule.evidence]
    with compiled.snapshot.workspace.ledger() as ledger:
        texts = {key: library.get(ledger, key).text for key in {e.document_id for e in evidence}}
    return (
        f"{sum(each.quote in texts[each.document_id] for each in evidence):,} of {len(evidence):,}"
    )


def show_contradictions(title: str, compiled: Compiled) -> None:
    rows = [[side.rule for side in each.sides] for each in contradictions_of(compiled.snapshot)]
    print_table(f"{title}: {len(rows)} contradictions", ("One rule", "The other"), rows)


def show_origins(compiled: Compiled) -> None:
    account, origins = compiled.report.compile, Counter(r.extracted_by for r in compiled.rules)
    failed = f"{account.failed_passages} of {account.passages_read}"
    headings = ("From the model", "Dropped", "Kept from extraction", "Passages read without it")
    row = [origins["model"], account.dropped, origins["text"], failed]
    print_table("Where its rules came from", headings, [row])


def airline(llm: LlmSettings) -> None:
    documents = corpus() / "documents"
    with fresh(llm) as settings:
        first = compile_into(settings, [documents / "tau-bench/airline/wiki.md"])
        row = [*recall(first.rules, rules_labels.AIRLINE), quotations(first)]
        headings = ("Rules", "Labels met", "Missed", "Quotations found")
        print_table("tau-bench's airline policy", headings, [row])
        if llm.base_url:
            show_origins(first)
        both = compile_into(settings, [documents / "tau2-bench/airline/policy.md"])
        show_contradictions("Its two wordings", both)


def others() -> None:
    documents = corpus() / "documents"
    for name, (path, labels) in rules_labels.OTHERS.items():
        with fresh(LlmSettings()) as settings:
            row = recall(compile_into(settings, [documents / path]).rules, labels)
            print_table(name, ("Rules", "Labels met", "Missed"), [row])
    with fresh(LlmSettings()) as settings, scratch() as folder:
        copy = shutil.copytree(documents, folder / "all", ignore=shutil.ignore_patterns("scifact"))
        before = compile_into(settings, [copy])
        counts = [getattr(before.report, name) for name in ("documents", "passages", "rules")]
        headings = ("Documents", "Passages", "Rules", "Quotations found")
        print_table("Every document but SciFact", headings, [[*counts, quotations(before)]])
        show_contradictions("Among them", before)
        edited = copy / "tau2-bench/airline/policy.md"
        edited.write_text(edited.read_text().replace("24 hrs", "48 hrs"))
        after = compile_into(settings, [copy])
        with after.snapshot.workspace.ledger() as ledger:
            diff = diff_between(ledger)
        row = [
            after.report.compile.passages_read,
            *map(len, (diff.added, diff.removed, diff.changed)),
        ]
        print_table("One threshold edited", ("Passages read", "Added", "Removed", "Changed"), [row])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model-url", default="", help="an OpenAI-compatible base URL")
    parser.add_argument("--model", default=LlmSettings.teacher)
    parser.add_argument("--json-mode", default=LlmSettings.json_mode)
    parser.add_argument("--concurrency", type=int, default=1)
    options = parser.parse_args()
    airline(
        LlmSettings(
            base_url=options.model_url,
            teacher=options.model,
            json_mode=options.json_mode,
            concurrency=options.concurrency,
            timeout_seconds=900,
        )
    )
    if not options.model_url:
        others()


if __name__ == "__main__":
    main()
