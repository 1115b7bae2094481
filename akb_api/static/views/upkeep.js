import { redraw, to } from "../common/address.js";
import { all, get, me, post, route } from "../common/api.js";
import { h, prose } from "../common/dom.js";
import { moment, number, words } from "../common/format.js";
import { button, toast } from "../common/forms.js";
import { startJob } from "../common/jobs.js";
import {
  badge,
  callout,
  card,
  diff,
  empty,
  fold,
  heading,
  link,
  list,
  note,
  table,
} from "../common/parts.js";

const LINES_SHOWN = 5;
// The commands that have a page here, each giving its view and id.
const PAGES = [
  [/^akb proposals show (\w+)$/, "proposals"],
  [/^akb (?:failures|tickets propose --mode) (\w+)$/, "failures"],
  [/^akb rules (r[0-9a-f]+)$/, "rules"],
  [/^akb docs show (\w+)$/, "documents"],
  [/^akb skills (?:effect|diff) (\S+)$/, "skills"],
];

export default async function upkeep() {
  const [{ items: reports }, fixes] = await Promise.all([
    get("/v1/upkeep"),
    all("/v1/proposals", { kind: "fix", status: "approved" }),
  ]);
  return [
    heading("Upkeep", {
      lead: "What the knowledge base lacks, what is wrong with it, and what to do first.",
      actions: button("Run upkeep", () => startJob("/v1/upkeep"), "primary"),
    }),
    reports.length
      ? h("div.stack", reports.map(reportCard), fixes.length > 0 && approved(fixes))
      : empty("No reports yet", prose("Run it here, or with `akb maintain`. It also runs weekly.")),
  ];
}

function reportCard({ stage, summary, items, problems, failed, created_at, diff: changes }) {
  const rest = items.slice(LINES_SHOWN);
  return card(
    [words(stage), note(moment(created_at))],
    failed ? callout("bad", prose(summary)) : note(prose(summary)),
    items.length > 0 && list(items.slice(0, LINES_SHOWN), line),
    rest.length > 0 && fold(`${number(rest.length)} more`, list(rest, line)),
    problems.map((problem) => callout("warn", prose(problem))),
    changes && [note("A change to akb.toml, for you to make:"), diff(changes)],
  );
}

function line({ kind, text, command }) {
  const [pattern, view] = PAGES.find(([each]) => each.test(command)) ?? [];
  return h(
    "div.stack.tight",
    h("div", prose(text)),
    h(
      "div.row",
      badge(words(kind)),
      command && h("code", command),
      view && link(to(view, command.match(pattern)[1]), "Open"),
    ),
  );
}

function approved(fixes) {
  const undo = async (id) => {
    await post(route`/v1/proposals/${id}/undo`).finally(redraw);
    toast("Undone. The next build publishes it.");
  };
  const state = ({ id, reason }) =>
    reason ? badge(words(reason)) : me.can_approve && button("Undo", () => undo(id));
  return card(
    "Approved fixes",
    table(
      fixes,
      ["Fix", ({ id, summary }) => link(to("proposals", id), prose(summary)), "wide"],
      ["Undo", state],
    ),
  );
}
