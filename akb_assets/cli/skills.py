"""`akb skills`: add, list, compare, roll back, measure and export skills."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from akb_assets.cli.frame import Call, command
from akb_assets.cli.proposals import SHIPPING, show_diff, show_next, shown_ledger
from akb_assets.cli.terminal import aside, counted, say, table

if TYPE_CHECKING:
    from akb_assets.skills.adding import Added
    from akb_assets.skills.effect import Change, VersionEffect
    from akb_assets.skills.exporting import Exported
    from akb_assets.skills.library import SkillSummary

app = typer.Typer(help="Work with skills.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME")]
AnyName = Annotated[str | None, typer.Argument(metavar="[NAME]", help="By default, every skill.")]


def register(root: typer.Typer) -> None:
    root.add_typer(app, name="skills")


@command(app, "list")
def list_skills(call: Call) -> None:
    """List skills and drafts."""
    from akb_assets.skills import library

    with shown_ledger(call) as ledger:
        skills = library.list_skills(ledger)
    call.show_list(skills, lambda _: _show_skills(call, skills))


@command(app)
def add(call: Call, paths: Annotated[list[Path], typer.Argument(metavar="PATH...")]) -> None:
    """Register your own skill folders, so that rules are proposed for them."""
    from akb_assets.scrub.scrubber import Scrubber
    from akb_assets.skills.adding import add_skills

    with call.settings.open_workspace().ledger() as ledger:
        results = add_skills(ledger, Scrubber(ledger.secret, call.settings.scrub), paths)
    call.show_list(results, lambda _: _show_added(call, results))
    if not any(each.version for each in results):
        raise typer.Exit(1)


@command(app)
def diff(
    call: Call,
    name: AnyName = None,
    old: Annotated[int | None, typer.Option("--from", help="An earlier version.")] = None,
    new: Annotated[int | None, typer.Option("--to", help="A later version.")] = None,
) -> None:
    """Show what is proposed for a skill; failing that, its last change."""
    from akb_assets.errors import UsageError
    from akb_assets.skills import library
    from akb_assets.skills.proposing import diff_between, diff_of

    is_by_version = old is not None or new is not None
    if is_by_version and not name:
        raise UsageError("--from and --to need a skill's name.")
    with shown_ledger(call) as ledger:
        pending = {} if is_by_version else library.pending_drafts(ledger)
        diffs: list[dict[str, str | None]] = [
            {"name": target, "proposal": each.id, "diff": diff_of(ledger, each)}
            for target, each in sorted(pending.items())
            if name in (None, target)
        ]
        if name and not diffs:
            diffs = [{"name": name, "proposal": None, "diff": diff_between(ledger, name, old, new)}]

    def render(_: object) -> None:
        for each in diffs:
            source = f"proposal {each['proposal']}" if each["proposal"] else "between versions"
            say(f"{each['name']}: {source}", "bold")
            show_diff(each["diff"] or "No difference.")
        if not diffs:
            say("Nothing is proposed.")
        elif first := diffs[0]["proposal"]:
            show_next(call, (f"proposals approve {first}", f"change {diffs[0]['name']}"))

    call.show_list(diffs, render)


@command(app)
def rollback(
    call: Call,
    name: Name,
    version: Annotated[
        int | None, typer.Argument(metavar="[N]", help="By default, the one before.")
    ] = None,
) -> None:
    """Copy an earlier version forward."""
    from akb_assets.skills import library

    with shown_ledger(call) as ledger:
        made = library.rollback(ledger, name, version)

    def render(_: object) -> None:
        source = f"the text of version {made.restored_from}" if made.restored_from else "no rules"
        say(f"{name} is now at version {made.version}, with {source}.", "bold")
        show_next(call, *SHIPPING)

    call.show(made, render)


@command(app)
def effect(call: Call, name: AnyName = None) -> None:
    """Show how each version did in the field: loads, failures and success, before and after."""
    from akb_assets.skills import library
    from akb_assets.skills.effect import skill_effect
    from akb_assets.store.snapshots import Snapshot

    snapshot = Snapshot.current(library.workspace_of_skills(call.settings))
    with snapshot.workspace.ledger() as ledger:
        names = [name] if name else list(library.current_versions(ledger))
        effects = [row for each in names for row in skill_effect(ledger, snapshot.tables(), each)]
    call.show_list(effects, lambda _: _show_effects(call, effects))


@command(app)
def export(
    call: Call,
    target: Annotated[
        Path, typer.Argument(metavar="DIR", help="A folder, or a file such as AGENTS.md.")
    ],
    drafts: Annotated[bool, typer.Option("--drafts", help="Write pending drafts too.")] = False,
    scrubbed: Annotated[
        bool, typer.Option("--scrubbed", help="Keep placeholders, and leave out binary files.")
    ] = False,
) -> None:
    """Write skills as folders, or their rules as a marked block in a .md file."""
    from akb_assets.scrub.scrubber import Scrubber
    from akb_assets.skills import library
    from akb_assets.skills.exporting import chosen_skills, export_folders
    from akb_assets.skills.instructions import export_block

    with shown_ledger(call) as ledger:
        skills = chosen_skills(ledger, drafts)
        unapproved = (
            [] if drafts else [s.name for s in library.list_skills(ledger) if not s.version]
        )
        if target.suffix.lower() == ".md" and not target.is_dir():
            results = export_block(ledger, skills, target)
        else:
            scrubber = Scrubber(ledger.secret, call.settings.scrub)
            results = export_folders(ledger, scrubber, skills, target, scrubbed)
    call.show_list(results, lambda _: _show_exported(call, results, target))
    if left := [name for name in unapproved if (target / name / "SKILL.md").is_file()]:
        aside(f"{target} also holds skills that are not approved: {', '.join(left)}.", "yellow")
    if any(each.status == "refused" for each in results):
        raise typer.Exit(1)


def _show_skills(call: Call, skills: Sequence["SkillSummary"]) -> None:
    if not skills:
        say("No skills yet.")
        show_next(call, ("skills add PATH", "register your own"), ("build PATH", "draft some"))
        return
    table(
        ("Skill", "Version", "Rules", "Proposal", "Description"),
        [
            (
                s.name,
                s.version or "draft",
                len(s.rules),
                s.pending_proposal or "",
                _cut(s.description),
            )
            for s in skills
        ],
    )
    if drafted := next((each.name for each in skills if each.pending_proposal), None):
        show_next(call, (f"skills diff {drafted}", "read it"), ("proposals list", "decide"))
    else:
        show_next(call, *SHIPPING)


def _cut(description: str, most: int = 60) -> str:
    return description if len(description) <= most else f"{description[: most - 1]}\u2026"


def _show_added(call: Call, results: Sequence["Added"]) -> None:
    rows = [(each.name, each.status, each.version or "", each.files) for each in results]
    table(("Skill", "Result", "Version", "Files"), rows)
    for each in results:
        for note in each.notes:
            say(f"{each.name}: {note}", "yellow")
    if bound := [each.name for each in results if each.needs_folder]:
        say(
            f"\nKeep these folders where they are: {', '.join(bound)}. AKB stores no personal "
            "values or binary files; export takes those from there."
        )
    show_next(call, ("build PATH", "propose rules for these skills from your traces"))


def _show_exported(call: Call, results: Sequence["Exported"], target: Path) -> None:
    if not results:
        say("No approved skill has anything to write.")
        show_next(
            call, ("proposals list", "approve some"), ("skills export DIR --drafts", "or try them")
        )
        return
    rows = [(e.name, e.version or f"draft {e.proposal}", e.status) for e in results]
    table(("Skill", "Version", "Result"), rows)
    for each in results:
        if each.reason:
            say(f"{each.name}: {each.reason}", "yellow")
    written = sum(each.status == "written" for each in results)
    if all(each.status == "unchanged" for each in results):
        say(f"\n{target} is up to date.", "bold")
    else:
        say(f"\nWrote {counted(written, 'skill')} to {target}.", "bold")
    if any(each.proposal for each in results):
        show_next(call, ("proposals list", "drafts are not approved yet"))


def _show_effects(call: Call, effects: Sequence["VersionEffect"]) -> None:
    if not effects:
        say("No skill has a version yet.")
        show_next(call, ("proposals list", "approve a draft"))
        return
    table(
        ("Skill", "Loaded", "Its failures", "Success", "Among", "Verdict"),
        [
            (
                f"{each.skill} v{each.version}",
                f"{each.loaded.hits} of {each.loaded.episodes}",
                *map(_change, (each.failures, each.success)),
                each.compared,
                each.verdict,
            )
            for each in effects
        ],
    )
    say(
        "\nBefore \u2192 after, with the 95% interval of the change. Observed, not controlled.",
        "dim",
    )
    latest = {each.skill: each.verdict for each in effects}
    steps = [
        (f"skills rollback {name}", "it does worse") for name in latest if latest[name] == "worse"
    ]
    show_next(call, *steps, ("build", "count the newest traces"))


def _change(change: "Change | None") -> str:
    if change is None:
        return "-"
    text = " \u2192 ".join(
        f"{side.hits / side.episodes:.0%} of {side.episodes}" if side.episodes else "none"
        for side in (change.before, change.after)
    )
    if change.interval:
        text += "\n({:+.0f} to {:+.0f} points)".format(*(100 * each for each in change.interval))
    return text
