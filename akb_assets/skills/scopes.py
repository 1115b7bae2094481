"""Finds where each mode holds: its topics, what worked in each, and the tasks that it concerns."""

from collections import defaultdict

from akb_assets.cells.request_terms import terms_of
from akb_assets.episodes.scrubbed import locate
from akb_assets.failures.grouping import attempts_sql
from akb_assets.knowledge import FailureMode, Recovery
from akb_assets.skills.quoting import is_plain_name, is_rash
from akb_assets.skills.rules import Scope
from akb_assets.steps.turns import request_of
from akb_assets.store.rawlog import RawLog
from akb_assets.store.warehouse import Warehouse

USUAL_SHARE = 1 / 3
CUE_PRECISION = 0.8
MIN_CUE_TASKS = 4
MAX_CUES = 3
MAX_TASKS_READ = 1000

_TOPICS = """
    SELECT mode_id, list(topic ORDER BY episodes DESC, topic) FROM (
        SELECT mode_id, topic, count(DISTINCT episode_id) AS episodes
        FROM occurrences JOIN cell_members USING (episode_id) GROUP BY ALL)
    GROUP BY mode_id"""
_RECOVERIES = f"""
    SELECT mode_id, topic, action, worked, tried, advice FROM ({attempts_sql("topic")})
    WHERE worked > 0 AND episodes > 1 ORDER BY worked DESC, topic, action"""
_CALLERS = """
    SELECT action, topic, count(*) FROM steps JOIN cell_members USING (episode_id)
    WHERE is_first_use AND action IN (SELECT action FROM occurrences) GROUP BY ALL"""
# For a sample of tasks: one run to read the request from, and what most successful runs do.
_TASKS = f"""
    WITH won AS (
        SELECT episode_id, coalesce(task, episode_id) AS task FROM scrubbed_episodes
        WHERE outcome = 'success'),
    tasks AS (
        SELECT task, min(episode_id) AS example, count(*) AS runs FROM won GROUP BY task
        ORDER BY md5(task) LIMIT {MAX_TASKS_READ}),
    habits AS (
        SELECT task, subject FROM traits JOIN won USING (episode_id) JOIN tasks USING (task)
        WHERE facet IN ('look', 'act', 'run') GROUP BY task, subject, runs
        HAVING count(DISTINCT episode_id) >= 0.6 * runs)
    SELECT task, example, list(subject) FROM tasks JOIN habits USING (task) GROUP BY ALL"""
_STRUCK_TASKS = """
    SELECT mode_id, list(DISTINCT coalesce(task, episode_id))
    FROM occurrences JOIN scrubbed_episodes USING (episode_id) WHERE kind = 'silent' GROUP BY ALL"""
_ACTS = "SELECT DISTINCT subject FROM traits WHERE facet = 'act'"

Cue = tuple[bool, str]
"""Whether it is a call, as against a word of the request, and its text."""


def scopes_in(tables: Warehouse) -> dict[str, Scope]:
    return {scope.mode_id: scope for scope in tables.documents("mode_scopes", Scope)}


def find_scopes(warehouse: Warehouse, log: RawLog, modes: list[FailureMode]) -> dict[str, Scope]:
    all_topics = warehouse.value("SELECT count(DISTINCT topic) FROM cell_members")
    topics = dict(warehouse.rows(_TOPICS))
    callers = {(action, topic): count for action, topic, count in warehouse.rows(_CALLERS)}
    scopes = {}
    for mode in modes:
        seen_in = topics.get(mode.id, [])
        calling = max(
            (sum(callers.get((a, t), 0) for t in seen_in) for a in mode.actions), default=0
        )
        # A few episodes say little about the topics that they miss.
        is_narrow = len(seen_in) < all_topics and mode.support >= 4 * len(seen_in)
        scopes[mode.id] = Scope(
            mode.id,
            topics=seen_in if is_narrow and all(map(is_plain_name, seen_in)) else [],
            recoveries={topic: [] for topic in seen_in},
            is_usual=mode.support >= USUAL_SHARE * calling > 0,
        )
    for mode_id, topic, *recovery in warehouse.rows(_RECOVERIES):
        scopes[mode_id].recoveries[topic].append(Recovery(*recovery))
    omissions = [m for m in modes if m.cause == "omits"]
    if omissions:
        marked, struck = _tasks_by_cue(warehouse, log), dict(warehouse.rows(_STRUCK_TASKS))
        acts = {act for (act,) in warehouse.rows(_ACTS)}
        for mode in omissions:
            step = mode.signature.removeprefix("leaves out ")
            scope = scopes[mode.id]
            scope.is_act = step in acts
            # What cannot be undone is done only when asked for, and only an act can imply another.
            fit = {
                c: each for c, each in marked.items() if not scope.is_act or (c[0] and c[1] in acts)
            }
            for is_call, cue in [] if is_rash(step) else _cues(step, struck[mode.id], fit, acts):
                (scope.calls if is_call else scope.words).append(cue)
    return scopes


def _tasks_by_cue(warehouse: Warehouse, log: RawLog) -> dict[Cue, set[str]]:
    marked: dict[Cue, set[str]] = defaultdict(set)
    tasks = {example: (task, calls) for task, example, calls in warehouse.rows(_TASKS)}
    for located in locate(warehouse, list(tasks)):
        task, calls = tasks[located.episode_id]
        words = terms_of(request_of(log.episode(located)), [])
        for cue in (*((False, word) for word in words), *((True, call) for call in calls)):
            marked[cue].add(task)
    return {cue: each for cue, each in marked.items() if is_plain_name(cue[1])}


def _cues(step: str, struck: list[str], marked: dict[Cue, set[str]], acts: set[str]) -> list[Cue]:
    """Signs that a task is one whose successful runs take the step, covering most struck tasks."""
    needing = marked.get((True, step), set())

    def is_telling(cue: Cue) -> bool:
        # Among hundreds of words, some are shared by any two tasks through chance alone.
        least = 2 if cue[0] or cue[1] in step.lower() else MIN_CUE_TASKS
        hits = len(marked[cue] & needing)
        return cue != (True, step) and hits >= max(least, CUE_PRECISION * len(marked[cue]))

    telling, left = sorted(filter(is_telling, marked)), set(struck)
    cues: list[Cue] = []
    while telling and len(cues) < MAX_CUES:
        best = max(telling, key=lambda c: (len(marked[c] & left), c[1] in step, c[1] in acts))
        if len(marked[best] & left) < 2:
            break
        cues.append(best)
        left -= marked[best]
    return cues if 2 * len(left) <= len(struck) else []
