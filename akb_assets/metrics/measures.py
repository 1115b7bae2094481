"""M1.1 to M1.4. They are this project's own definitions; docs/concepts.md explains them."""

from akb_assets.cells.excerpts import Moment, find_message
from akb_assets.cells.exemplars import find_showable
from akb_assets.failures.grouping import grouping_sql
from akb_assets.knowledge import Cell, Check, Exemplar
from akb_assets.store.warehouse import Warehouse

ATTRIBUTION = "M1.1 attribution"
COMPRESSION = "M1.2 token compression"
RETENTION = "M1.3 insight retention"
FIDELITY = "M1.4 exemplar fidelity"

ENOUGH_TOKENS_A_CELL = 60_000
ENOUGH_FAULTS = 100
PLENTY_OF_FAULTS = 5000
RATE_TOLERANCE = 0.05
_NOT_ENOUGH = "not enough data: "

# Sub-agents go with their session, and runs of a task with each other.
_FIFTH = "md5_number_lower(coalesce(task_id, parent_id, episode_id)) % 5"

# The exemplars, and from each cell as many episodes again at random.
_PICKED = """
    SELECT unnest($ids::VARCHAR[]) AS episode_id, false AS by_chance
    UNION ALL
    SELECT episode_id, true FROM cell_members JOIN cell_documents USING (cell_id)
    QUALIFY row_number() OVER (PARTITION BY cell_id ORDER BY sha256(episode_id)) <= exemplars"""


def judged(name: str, value: float | None, threshold: float, note: str, enough: bool) -> Check:
    passed = value is not None and value >= threshold
    note = note if passed or enough else _NOT_ENOUGH + note
    return Check(name, None if value is None else round(value, 3), threshold, passed, note)


def attribution(warehouse: Warehouse, listed_topics: list[str]) -> Check:
    """A label that is no configured topic could not be guessed, and is taken as given."""
    placed, labelled, episodes = warehouse.rows(
        """SELECT count(*) FILTER (
                coalesce(labelled_persona = ruled.persona, NOT is_default_placement)
                AND coalesce(labelled_intention = ruled.intention, NOT is_default_placement)
                AND if(list_contains($topics::VARCHAR[], labelled_topic),
                       labelled_topic = coalesce(listed_topic, project_topic, ''),
                       NOT is_default_topic)),
            count(coalesce(labelled_persona, labelled_intention, labelled_topic)), count(*)
        FROM scrubbed_episodes AS ruled JOIN cell_members USING (episode_id)""",
        topics=listed_topics,
    )[0]
    note = f"{placed} of {episodes} episodes placed with no default branch"
    note += f", and in agreement with the labels that {labelled} carry" if labelled else ""
    return judged(ATTRIBUTION, placed / episodes if episodes else None, 0.95, note, episodes >= 20)


def compression(warehouse: Warehouse) -> Check:
    before = warehouse.value("SELECT coalesce(sum(text_tokens), 0) FROM cells")
    after = warehouse.value("SELECT coalesce(sum(tokens), 0) FROM cell_documents")
    cells = warehouse.count("cell_documents")
    note = f"{before:,} tokens in the episodes, {after:,} in {cells} cells (both estimated)"
    enough = before > ENOUGH_TOKENS_A_CELL * cells
    return judged(COMPRESSION, before / after if after else None, 20, note, enough)


def held_out_faults(warehouse: Warehouse, min_support: int, fifth: int) -> tuple[int, int]:
    """Of the faults in a fifth of the tasks, how many the modes of the rest explain, and all."""
    explained, faults = warehouse.rows(
        f"""WITH faults AS (
                SELECT episode_id, kind, signature, family, {_FIFTH} = $fifth AS is_held_out
                FROM findings JOIN scrubbed_episodes USING (episode_id)
                WHERE kind IN ('tool_error', 'environment')),
            rest AS (FROM faults WHERE NOT is_held_out),
            modes AS (SELECT mode_signature FROM ({grouping_sql("rest", min_support)}))
        SELECT count(*) FILTER (signature IN (FROM modes) OR family IN (FROM modes)), count(*)
        FROM faults WHERE is_held_out""",
        fifth=fifth,
    )[0]
    return explained, faults


def retention(warehouse: Warehouse, min_support: int) -> Check:
    """Each fifth is held out in turn, unless the first ones hold plenty: one alone is a lottery."""
    explained = faults = 0
    for fifth in range(5):
        if faults < PLENTY_OF_FAULTS:
            more_explained, more = held_out_faults(warehouse, min_support, fifth)
            explained, faults = explained + more_explained, faults + more
    note = f"{explained} of {faults} held-out faults are explained by modes from other tasks"
    value = explained / faults if faults else None
    return judged(RETENTION, value, 0.75, note, faults >= ENOUGH_FAULTS)


def fidelity(warehouse: Warehouse, cells: list[Cell]) -> Check:
    exemplars = {each.episode_id: each for cell in cells for each in cell.exemplars}
    warehouse.replace("picked", _PICKED, temporary=True, ids=list(exemplars))
    find_showable(warehouse, "occurrences SEMI JOIN picked USING (episode_id)")
    honest = {cell.cell_id for cell in cells if _weights_give_success_rate(cell)}
    shown = {
        (cell_id, moment[0]): support
        for cell_id, episode_id, support, moment, retry_turn in warehouse.rows(
            """SELECT cell_id, showable.episode_id, support, moment, steps.turn FROM showable
            LEFT JOIN steps ON steps.episode_id = showable.episode_id AND step = moment[6]
            WHERE showable.episode_id IN (SELECT episode_id FROM picked WHERE NOT by_chance)"""
        )
        if cell_id in honest and _shows(exemplars[episode_id], Moment(*moment), retry_turn)
    }
    total = warehouse.value("SELECT coalesce(sum(support), 0) FROM cell_modes")
    if not total:
        return judged(FIDELITY, None, 0.9, "there are no failure modes to show", False)
    by_chance = warehouse.value(
        """SELECT coalesce(sum(support), 0) FROM (
            SELECT DISTINCT cell_id, mode_id, support FROM showable JOIN picked USING (episode_id)
            WHERE by_chance)"""
    )
    note = (
        f"{len(exemplars)} exemplars show {sum(shown.values())} of {total} in mode support; "
        f"as many picked at random, uncut, show {by_chance / total:.2f}"
    )
    return judged(FIDELITY, sum(shown.values()) / total, 0.9, note, True)


def _weights_give_success_rate(cell: Cell) -> bool:
    if cell.success_rate is None:
        return True
    graded = sum(each.weight for each in cell.exemplars if each.outcome != "unknown")
    succeeded = sum(each.weight for each in cell.exemplars if each.outcome == "success")
    return bool(graded) and abs(succeeded / graded - cell.success_rate) <= RATE_TOLERANCE


def _shows(exemplar: Exemplar, moment: Moment, retry_turn: int | None) -> bool:
    """Whether the cut text keeps the failing call, the error and the recovery."""
    kept = {turn["turn"]: turn for turn in exemplar.turns}
    if moment.turn not in kept or (moment.worked and retry_turn not in kept):
        return False
    result = kept.get(moment.result_turn)
    if moment.result_turn is None or not result:
        return moment.result_turn is None
    is_error_text = result.get("is_error") and moment.message and result["role"] == "tool"
    is_cut = "\u2026" in result["content"] and moment.message not in ("", result["content"])
    return not (is_error_text and is_cut) or find_message(result["content"], moment.message) >= 0
