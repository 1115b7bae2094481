import { to } from "../common/address.js";
import { all, get } from "../common/api.js";
import { cellName } from "../common/cells.js";
import { fill, h } from "../common/dom.js";
import { compact, count, day, number, percent, words } from "../common/format.js";
import { choice, filters, searchBox } from "../common/forms.js";
import {
  PAGE,
  callout,
  card,
  empty,
  heading,
  link,
  note,
  offsetIn,
  pager,
  status,
  table,
} from "../common/parts.js";
import { failed, nothingBuilt } from "../common/states.js";

export default async function traces({ query, signal }) {
  const { q, cell, mode, outcome, model } = query;
  const [wanted, offset] = [{ q, cell, mode, outcome, model }, offsetIn(query)];
  const load = () => get("/v1/portal/traces", { ...wanted, limit: PAGE, offset }, { signal });
  const [first, facets, cells, modes] = await Promise.all([
    load(),
    get("/v1/portal/trace-filters"),
    all("/v1/index"),
    all("/v1/portal/failure-modes"),
  ]);
  const isFiltered = Object.values(wanted).some(Boolean);
  if (!first.total && !isFiltered) return [heading("Traces"), nothingBuilt()];

  const counted = (values, name) =>
    values.map(({ value, episodes }) => [value, `${name(value)} (${number(episodes)})`]);
  const [lead, results] = [h("span"), h("div.stack")];
  const clear = () => link(to("traces"), "Clear the filters");
  const show = ({ items, total, share_searched }) => {
    const isPartial = share_searched < 1;
    const searched = `${percent(share_searched)} of what is stored`;
    const found = `${count(total, "episode")} found${isPartial ? ` in the last ${searched}` : ""}. `;
    fill(
      lead,
      isFiltered
        ? [found, total > 0 && clear()]
        : `${count(total, "episode")}, scrubbed of personal data, newest first.`,
    );
    const isSearching = isPartial && total <= offset + PAGE;
    fill(
      results,
      items.length > 0 && card(null, cards(items, q)),
      !items.length && !isSearching && empty("No episode matches", clear()),
      isSearching
        ? h("progress", { value: share_searched, "aria-label": "Searching" })
        : pager(total, offset),
    );
    // Each request searches only so far.
    if (isSearching) load().then(show, (error) => signal.aborted || fill(results, failed(error)));
  };
  show(first);
  return [
    heading("Traces", { lead }),
    filters(
      searchBox(q, "Search the text of every turn"),
      choice("outcome", query, "Any outcome", counted(facets.outcomes, words)),
      choice(
        "mode",
        query,
        "Any failure mode",
        modes.map(({ id, name }) => [id, name.replaceAll("`", "")]),
      ),
      choice(
        "cell",
        query,
        "Any cell",
        cells.map(({ cell_id: id }) => [id, cellName(id)]),
      ),
      choice("model", query, "Any model", counted(facets.models, String)),
    ),
    first.not_built > 0 &&
      callout(
        "",
        `${count(first.not_built, "episode")} came after the last build. Filters find them after the next.`,
      ),
    results,
  ];
}

function cards(items, q) {
  const title = ({ episode_id, request, cell_id, model }) => [
    h("a.title.clipped", { href: to("traces", episode_id, { q }) }, request || "No request"),
    h(
      "div.clipped",
      note([episode_id, cell_id && cellName(cell_id), model].filter(Boolean).join(" · ")),
    ),
  ];
  return table(
    items,
    ["Request", title, "wide"],
    ["Outcome", (episode) => status(episode.outcome)],
    ["Turns", (episode) => number(episode.turns), "number extra"],
    ["Faults", (episode) => number(episode.faults), "number extra"],
    ["Tokens", (episode) => compact(episode.tokens), "number extra"],
    ["Started", (episode) => day(episode.started_at), "number extra"],
  );
}
