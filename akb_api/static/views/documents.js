import { redraw, to } from "../common/address.js";
import { Refusal, callerHeaders, get, me, route, send } from "../common/api.js";
import { fill, h } from "../common/dom.js";
import { compact, day, number, words } from "../common/format.js";
import { asking, button, form, input, submit } from "../common/forms.js";
import { watch } from "../common/jobs.js";
import {
  PAGE,
  badge,
  callout,
  card,
  empty,
  heading,
  note,
  offsetIn,
  pager,
  table,
  titled,
} from "../common/parts.js";

// It outlives the page, which is drawn again when the job ends.
let lastUpload = {};

export default async function documents({ query }) {
  const outcome = h("div.stack", await lastReport());
  const offset = offsetIn(query);
  const { items, total } = await get("/v1/documents", { limit: PAGE, offset });
  const title = ({ id, title: name, source, part }) =>
    titled(to("documents", id), name || source, [source, part].filter(Boolean).join(" · "));
  return [
    heading("Documents", {
      lead: "Policies, runbooks, chat and tickets: what agents should do. They are scrubbed, then compiled into rules.",
    }),
    card(null, adding(outcome), outcome),
    items.length
      ? card(
          null,
          table(
            items,
            ["Document", title, "wide"],
            [
              "Kind",
              (each) =>
                h(
                  "div.row",
                  badge(words(each.kind)),
                  each.duplicate_of && badge("Duplicate", "warn"),
                ),
              "extra",
            ],
            ["Version", (each) => each.version, "number extra"],
            ["Characters", (each) => compact(each.characters), "number extra"],
            ["Dated", (each) => day(each.date), "number extra"],
            ["Actions", removal, "number"],
          ),
        )
      : empty("No documents yet", "Add a policy or a runbook to get rules and cited answers."),
    pager(total, offset),
  ];
}

function adding(outcome) {
  const bar = h("progress", { hidden: true, "aria-label": "Upload" });
  const addFiles = (files) => {
    const body = new FormData();
    for (const file of files) body.append("file", file);
    if (files.length) add(body, bar, outcome);
    picker.value = "";
  };
  const picker = input("file", null, {
    type: "file",
    multiple: true,
    hidden: true,
    onchange: () => addFiles(picker.files),
  });
  const dragged = (event) => {
    event.preventDefault();
    event.currentTarget.classList.toggle("over", event.type === "dragover");
    if (event.type === "drop") addFiles(event.dataTransfer.files);
  };
  const address = {
    type: "url",
    required: true,
    placeholder: "Or a web page's address",
    "aria-label": "Web address",
  };
  return [
    h(
      "div.drop",
      { ondragover: dragged, ondragleave: dragged, ondrop: dragged },
      button("Choose files", () => picker.click(), "primary"),
      note("or drop them here: Markdown, text, HTML, PDF, or a Notion, Slack or Zendesk export"),
      me.is_sample && note("Your first document takes the place of the whole sample."),
      picker,
      bar,
    ),
    form(
      (values) => add(JSON.stringify(values), bar, outcome),
      h("div.row", h("div.grow", input("url", null, address)), submit("Fetch", "")),
    ),
  ];
}

async function add(body, bar, outcome) {
  fill(outcome);
  bar.hidden = false;
  try {
    const { job_id } = await upload(body, (share) =>
      share < 1 ? (bar.value = share) : bar.removeAttribute("value"),
    );
    lastUpload = { id: job_id, workspace: me.workspace };
    watch(job_id);
  } catch (error) {
    fill(outcome, h("div.callout.bad", { role: "alert" }, error.message));
  } finally {
    bar.hidden = true;
  }
}

// `fetch` does not tell how much of a body is sent.
const upload = (body, onProgress) =>
  new Promise((resolve, reject) => {
    const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    request.open("POST", "/v1/documents");
    for (const header of Object.entries(callerHeaders())) request.setRequestHeader(...header);
    request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    request.onloadend = () =>
      request.response?.job_id
        ? resolve(request.response)
        : reject(new Refusal(request.status, JSON.stringify(request.response)));
    request.send(body);
  });

async function lastReport() {
  if (lastUpload.workspace !== me.workspace) return null;
  const { result, state } = await get(route`/v1/jobs/${lastUpload.id}`);
  return result && told(result.upload, state === "failed" ? "bad" : "good");
}

function told({ documents: counts, files, problems, problems_not_listed }, tone) {
  const tally = Object.entries({
    ...counts,
    "not documents": files.not_documents,
    private: files.private,
  })
    .filter(([, n]) => n)
    .map(([what, n]) => `${number(n)} ${what}`);
  return h(
    "div.stack.tight",
    { role: "status" },
    callout(tone, tally.length ? `Last upload: ${tally.join(", ")}.` : "Nothing was usable."),
    problems.map(({ path, reason }) => callout("warn", h("code", path), " ", reason)),
    problems_not_listed > 0 && note(`and ${number(problems_not_listed)} more problems`),
  );
}

const removal = ({ id, title, source }) =>
  asking("Remove", {
    title: `Remove ${title || source}`,
    kind: "danger",
    body: () =>
      h(
        "p",
        "It is erased for good, with its versions and its rules. Nothing is published until the build that follows has ended.",
      ),
    run: async () => {
      const response = await send(route`/v1/documents/${id}`, { method: "DELETE" });
      watch((await response.json()).job_id);
      lastUpload = {};
      redraw();
    },
  });
