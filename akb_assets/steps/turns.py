"""Finds the turns that open and close an agent's work."""

from akb_assets.schema import Episode


def request_of(episode: Episode) -> str:
    return next((turn.content for turn in episode.turns if turn.role == "user"), "")


def reply_before(episode: Episode, end: int | None = None) -> int | None:
    """The agent's last turn before `end`, or in the whole episode."""
    for at in reversed(range(len(episode.turns) if end is None else end)):
        if episode.turns[at].role == "assistant":
            return at
    return None
