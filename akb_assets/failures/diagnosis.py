"""Matches new episodes against what is known. Nothing is stored."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec import Struct, structs

from akb_assets.episodes.analysis import Analysis, EpisodeFacts
from akb_assets.failures.comparison import Comparison, Departure, compare
from akb_assets.failures.findings import Finding
from akb_assets.failures.matching import ModeIndex
from akb_assets.failures.silent import signature_of
from akb_assets.failures.traits import Trait
from akb_assets.schema import Episode
from akb_assets.store.snapshots import Snapshot

_ENDS_BADLY = ("false_success", "out_of_steps")


@dataclass
class DiagnosedFinding:
    mode_id: str | None
    """None for something that is not yet a known mode."""
    turn: int
    explanation: str
    recovery: str | None


@dataclass
class Diagnosis:
    episode_id: str
    likely_failed: bool
    findings: list[DiagnosedFinding]
    """The one that best explains a failure comes first."""


class _Subject(Struct):
    episode_id: str
    task: str | None
    request_key: str | None


def diagnose(
    snapshot: Snapshot, episodes: Sequence[Episode], with_values: bool = True
) -> list[Diagnosis]:
    """The episodes must be scrubbed. `with_values` lets explanations quote other runs' values."""
    analyses = []
    for position, episode in enumerate(episodes):
        # By position, since the caller's ids need not differ.
        analysis = Analysis()
        analysis.add(structs.replace(episode, episode_id=str(position)), taxonomy=())
        analyses.append(analysis)
    comparisons, threshold = _compare(snapshot, analyses)
    index = ModeIndex.of(snapshot)
    diagnoses = []
    for position, (episode, analysis) in enumerate(zip(episodes, analyses, strict=True)):
        facts, comparison = analysis.episode_facts[0], comparisons.get(str(position))
        decisive = [each for each in analysis.findings if _is_decisive(each, facts)]
        others = [each for each in analysis.findings if each not in decisive]
        findings = [_from_finding(each, index) for each in decisive]
        departs = comparison is not None and comparison.likely_failed(threshold)
        if comparison and departs:
            findings += _from_comparison(comparison, analysis, index, with_values)
        findings += [_from_finding(each, index) for each in others]
        # Runs of the same task are better evidence than an error that was left standing.
        is_vouched_for = comparison is not None and comparison.successes > 1 and not departs
        ends_badly = any(not is_vouched_for or each.cause in _ENDS_BADLY for each in decisive)
        diagnoses.append(Diagnosis(episode.episode_id, departs or ends_badly, findings))
    return diagnoses


def _compare(snapshot: Snapshot, analyses: list[Analysis]) -> tuple[dict[str, Comparison], float]:
    tables = snapshot.tables()
    facts = [analysis.episode_facts[0] for analysis in analyses]
    given = [_Subject(each.episode_id, each.task_id, each.request_key) for each in facts]
    tables.store("given", _Subject, given, temporary=True)
    traits = [trait for analysis in analyses for trait in analysis.traits]
    tables.store("subject_traits", Trait, traits, temporary=True)
    tables.replace(
        "subjects",
        """WITH asked AS (
                SELECT request_key, arg_max(task, (successes, task)) AS by_request
                FROM (SELECT unnest(requests) AS request_key, task, successes FROM task_runs)
                SEMI JOIN given USING (request_key) GROUP BY ALL),
            known AS (SELECT task, true AS is_known FROM task_runs SEMI JOIN given USING (task))
            SELECT episode_id, 0 AS own, if(is_known, task, by_request) AS task
            FROM given LEFT JOIN asked USING (request_key) LEFT JOIN known USING (task)""",
        temporary=True,
    )
    threshold = tables.value("SELECT value FROM build_state WHERE name = 'alarm_threshold'")
    return compare(tables), float(threshold)


def _is_decisive(finding: Finding, facts: EpisodeFacts) -> bool:
    """Whether the run ends on this, unrepaired."""
    is_last_call = finding.step is not None and finding.step >= facts.calls - 1
    is_fault = finding.kind in ("tool_error", "environment")
    return finding.cause in _ENDS_BADLY or (is_fault and is_last_call)


def _from_finding(finding: Finding, index: ModeIndex) -> DiagnosedFinding:
    mode = index.mode_for(finding.kind, finding.signature, finding.family)
    what = f"{mode.name}. {mode.root_cause}" if mode else _unknown(finding)
    attempt = (finding.attempt or "").replace(finding.slot, finding.filler or finding.slot)
    outcome = f" This run recovered: {attempt}." if finding.worked else ""
    if mode is None:
        return DiagnosedFinding(None, finding.turn, what + outcome, None)
    return DiagnosedFinding(mode.id, finding.turn, what + outcome, mode.recovery)


def _unknown(finding: Finding) -> str:
    where = f"`{finding.action}`: " if finding.action else ""
    return f"{where}{finding.wording or 'failed without saying why'}. This is not a known mode."


def _from_comparison(
    comparison: Comparison, analysis: Analysis, index: ModeIndex, with_values: bool
) -> list[DiagnosedFinding]:
    last_reply = analysis.episode_facts[0].last_reply
    if not comparison.successes:
        text = (
            f"All {comparison.failures} graded runs of this task failed, and none is known to work."
        )
        return [DiagnosedFinding(None, last_reply, text, None)]
    # What a call would have been given says nothing more once the call itself is missing.
    skipped = {d.subject for d in comparison.departures if d.is_missing and d.facet == "act"}
    found = []
    for each in sorted(comparison.departures, key=lambda each: each.facet != "act"):
        if each.facet != "act" and {each.subject, each.subject.rpartition(".")[0]} & skipped:
            continue
        pattern, what, advice = _wording(each, with_values)
        counts = (
            f"So did {each.failures_alike} of {each.failures} failed runs of this task, and "
            f"{each.successes_alike} of {each.successes} successful ones."
        )
        mode = index.mode_for("silent", signature_of(pattern, each.subject)) if pattern else None
        same = (t.turn for t in analysis.traits if (t.facet, t.subject) == each[1:3])
        turn = next(same, last_reply) if each.turn is None else each.turn
        found.append(DiagnosedFinding(mode.id if mode else None, turn, f"{what}. {counts}", advice))
    return found


def _wording(departure: Departure, with_values: bool) -> tuple[str, str, str]:
    """The silent pattern that it is a case of, what the run did, and what successful runs do."""
    subject, missing = f"`{departure.subject}`", departure.is_missing
    value = f"`{departure.value}`" if with_values or not missing else "the usual value"
    match departure.facet:
        case "argument" if missing:
            return "argument", f"The run did not give {value} for {subject}", f"give {value}"
        case "argument":
            return "argument", f"The run gave {value} for {subject}", "give the usual value"
        case "times" if missing:
            count = f"{departure.value} time{'s' * (departure.value != '1')}"
            return "times", f"The run did not call {subject} just {count}", f"call it {count}"
        case "times":
            return (
                "times",
                f"The run's calls to {subject} number {departure.value}",
                "call it as needed",
            )
        case "answer":
            return (
                "",
                f"The final answer does not mention {value}",
                "check the answer against the data",
            )
        case "file":
            return "", f"The run did not edit {value}", f"look at {value}"
        case "gave_up":
            return "gave_up", "The run gave up", "try another query or tool before giving up"
    if missing:
        return "omits", f"The run never used {subject} successfully", f"use {subject}"
    return "adds", f"The run also used {subject}", f"do without {subject}"
