// Rules and contradictions, as the Rules and Ask views show them.

import { to } from "./address.js";
import { h, prose } from "./dom.js";
import { day } from "./format.js";
import { badge, card, link, quotation } from "./parts.js";

export const ruleLink = (rule) => h("a.title", { href: to("rules", rule.id) }, prose(rule.rule));

export const flags = ({ review_required, stale }) => [
  review_required && badge("Needs review", "warn"),
  stale && badge("Stale", "warn"),
];

export const quoted = ({ quote, source, date }) => quotation(quote, source, date && day(date));

export function contradiction({ explanation, sides }) {
  const isNewer = (side, at) => sides[1 - at].date && side.date > sides[1 - at].date;
  const shown = (side, at) =>
    h(
      "div.stack.tight",
      !side.rule.endsWith(side.quote) && h("p", prose(side.rule)),
      quoted(side),
      h(
        "div.row",
        link(to("rules", side.rule_id), "Open the rule"),
        isNewer(side, at) ? badge("Newer") : null,
      ),
    );
  return card(
    [prose(explanation), badge("Contradiction", "warn")],
    h("div.pair", sides.map(shown)),
  );
}
