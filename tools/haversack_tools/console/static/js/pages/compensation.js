// Gives items to many owners, once each. This page drives the steps, and remembers how far it has come.

import { post } from "../api.js";
import { label } from "../art.js";
import { button, field, h, randomId, select, setChildren, valuesOf } from "../dom.js";
import { amount, counted } from "../format.js";
import { game, supporting } from "../game.js";
import { giftInput, reasonInput, textInput } from "../inputs.js";
import { reopen } from "../route.js";
import { longTable, note, ownerLink, section, tiles, titleBar } from "../tables.js";
import { details } from "./acts.js";

// Each is followed by a job's id. Two jobs may share a once key, and progress is a place in one job's list.
const [JOB, PROGRESS] = ["haversack.compensation:", "haversack.progress:"];
const RETRY_MS = 2000;

export function compensationPage(_, signal) {
  const side = h("div", { class: "column" });
  const panels = new Map(unfinishedJobs().map((job) => [job.request.once_key, jobPanel(job, signal)]));
  const jobs = h(
    "div",
    { class: "column" },
    [...panels.values()].map((panel) => panel.element),
  );
  const review = h("div", { class: "column" }, advice());
  setChildren(side, review, jobs);

  /** Starts a job in place of any earlier one under its once key. */
  function start(job) {
    const { once_key } = job.request;
    setChildren(review);
    panels.get(once_key)?.close();
    for (const earlier of unfinishedJobs()) if (earlier.request.once_key === once_key) forget(earlier);
    keep(JOB + job.id, job);
    panels.set(once_key, jobPanel(job, signal, true));
    jobs.prepend(panels.get(once_key).element);
  }

  return [titleBar("Compensation"), h("div", { class: "halves" }, jobForm(review, start), side)];
}

function advice() {
  const steps = [
    "Say who gets what. Review tries it on the first owners, and changes nothing.",
    "Each owner gets it once under the key, however often this is run. What does not fit goes to overflow.",
    "If this page, the console or a service stops, come back and resume.",
  ];
  return section(
    "How it works",
    "",
    h(
      "ol",
      { class: "steps" },
      steps.map((step) => h("li", {}, step)),
    ),
  );
}

function jobForm(review, start) {
  const audiences = [["", "A list of owners"], ...game.templates.map(({ id }) => [id, `Every ${id}`])];
  const pasted = h("textarea", { rows: 4, placeholder: "One id on each line", spellcheck: "false" });
  const file = h("input", { type: "file", accept: ".csv,.tsv,.txt" });
  const list = h(
    "div",
    { class: "stack" },
    field("Owners", pasted),
    field("Or a file: a list, or a CSV with a column “owner”", file),
  );
  const gift = giftInput();
  const problem = h("p", { class: "problem", role: "alert" });
  const form = h(
    "form",
    { class: "stack", onsubmit, oninput },
    field("Who", select("template", audiences, "")),
    list,
    gift.element,
    h(
      "div",
      { class: "pair" },
      field("Once key", textInput("once_key", { required: true, placeholder: "outage-2027-01-02" })),
      field("Into the container", textInput("container", { placeholder: "Wherever items land" })),
    ),
    field("Reason", reasonInput()),
    problem,
    h("div", {}, h("button", { class: "primary", ...supporting() }, "Review")),
  );
  let edits = 0;

  function oninput() {
    edits++;
    list.hidden = Boolean(valuesOf(form).template);
    pasted.disabled = file.files.length > 0;
    if (review.querySelector("button")) setChildren(review, advice());
  }

  async function onsubmit(event) {
    event.preventDefault();
    if (form.ariaBusy === "true") return;
    form.ariaBusy = "true";
    problem.textContent = "";
    try {
      const [{ template, once_key, container, reason }, editsBefore] = [valuesOf(form), edits];
      const request = { items: gift.read(), container: container.trim(), once_key: once_key.trim(), reason };
      const { owners, step } = await post(
        "audience",
        template ? { template } : await upload(file.files[0], pasted.value),
      );
      if (!owners.length) throw new Error(`There is no ${template}.`);
      const { deliveries } = await post("compensate", {
        ...request,
        owners: owners.slice(0, step),
        preview: true,
      });
      if (edits === editsBefore) {
        const panel = reviewPanel({ id: randomId(), request, owners, step }, deliveries, start);
        setChildren(review, panel);
        panel.focus();
      }
    } catch (failure) {
      problem.textContent = failure.message;
    }
    form.ariaBusy = "false";
  }

  return section("New compensation", "", form);
}

async function upload(file, pasted) {
  if (!file && !pasted.trim()) throw new Error("List the owners, or choose a file.");
  const reader = new FileReader();
  await new Promise((resolve, reject) => {
    Object.assign(reader, { onload: resolve, onerror: () => reject(reader.error) });
    reader.readAsDataURL(file ?? new Blob([pasted]));
  });
  return { file: reader.result.replace(/^data:.*base64,?|^data:$/, ""), file_name: file?.name };
}

function giftOf({ request, owners }) {
  const items = request.items.map((item) =>
    h(
      "li",
      {},
      label(item),
      " ",
      h(
        "span",
        { class: "muted" },
        details({
          ...item,
          attributes: item.attributes
            .split("\n")
            .filter(Boolean)
            .map((line) => [line]),
        }),
      ),
    ),
  );
  const into = request.container && `, into ${request.container}`;
  return [
    h("p", {}, `To each of ${counted(owners.length, "owner")}${into}:`),
    h("ul", { class: "plan" }, items),
  ];
}

function tally(progress, deliveries) {
  for (const { owner, result, message } of deliveries) {
    if (result === "refused") progress.refused.push([owner, message]);
    else progress[result]++;
  }
  progress.done += deliveries.length;
  return progress;
}

function noProgress() {
  return { done: 0, given: 0, had_it: 0, refused: [] };
}

function figures({ given, had_it, refused }, names) {
  return tiles([given, had_it, refused.length].map((count, index) => [names[index], amount(count)]));
}

function refusals({ refused }) {
  return (
    refused.length > 0 &&
    longTable(["Owner", "Why not"], refused, ([owner, message]) => [ownerLink(owner), message])
  );
}

function reviewPanel(job, deliveries, start) {
  const tried = tally(noProgress(), deliveries);
  const panel = section(
    "Review",
    "nothing has been given yet",
    h(
      "div",
      { class: "stack" },
      giftOf(job),
      tried.done < job.owners.length && note(`Tried on the first ${amount(tried.done)}:`),
      figures(tried, ["Would get it", "Had it under this key", "Cannot take it"]),
      h(
        "div",
        {},
        button(`Give to ${counted(job.owners.length, "owner")}`, () => start(job), { class: "primary" }),
      ),
      refusals(tried),
    ),
  );
  panel.tabIndex = -1;
  return panel;
}

function jobPanel(job, signal, startsNow = false) {
  const { id, request, owners, step } = job;
  const progress = JSON.parse(localStorage.getItem(PROGRESS + id)) ?? noProgress();
  const body = h("div", { class: "stack" });
  const element = section(request.once_key, request.reason, body);
  const gift = giftOf(job);
  const toggle = button("", () => (running ? running.abort() : run()), { class: "primary", ...supporting() });
  const controls = h("div", { class: "row" });
  let running = null;

  function close() {
    running?.abort();
    element.remove();
  }

  function discard() {
    forget(job);
    reopen();
  }

  function draw(state) {
    const isDone = progress.done === owners.length;
    toggle.textContent = running ? "Pause" : "Resume";
    setChildren(controls, !isDone && toggle, !(isDone || running) && button("Discard", discard));
    setChildren(
      body,
      gift,
      h("progress", { max: owners.length, value: progress.done, "aria-label": "Progress" }),
      h("p", { role: "status" }, `${state} ${amount(progress.done)} of ${amount(owners.length)}.`),
      figures(progress, ["Given", "Had it already", "Could not take it"]),
      controls,
      !running && refusals(progress),
    );
  }

  async function run() {
    running = new AbortController();
    let ending = "Paused at";
    draw("Giving:");
    while (progress.done < owners.length && !running.signal.aborted && !signal.aborted) {
      try {
        const { deliveries } = await post("compensate", {
          ...request,
          owners: owners.slice(progress.done, progress.done + step),
        });
        tally(progress, deliveries);
        if (JOB + id in localStorage) keep(PROGRESS + id, progress); // It may have been replaced meanwhile.
        draw("Giving:");
      } catch (failure) {
        ending = `Stopped (${failure.message}) at`;
        if (!failure.unanswered) break;
        draw("No answer came. It will go on from");
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
    running = null;
    if (progress.done === owners.length) forget(job);
    draw(progress.done === owners.length ? "Done:" : ending);
  }

  if (startsNow) run();
  else draw("Unfinished, at");
  return { element, close };
}

function unfinishedJobs() {
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(JOB));
  return keys.map((key) => JSON.parse(localStorage[key]));
}

function forget(job) {
  for (const kind of [JOB, PROGRESS]) localStorage.removeItem(kind + job.id);
}

function keep(key, value) {
  try {
    localStorage.setItem(key, JSON.stringify(value));
  } catch {
    // The browser's store is full. The same form, under the same key, resumes it too.
  }
}
