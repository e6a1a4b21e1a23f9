// Every view works without this. It adds the keys, the hints on figures, and the waiting for results.
"use strict";

const all = (selector) => document.querySelectorAll(selector);

// A page that the browser kept for its Back button may show labels that have changed since.
addEventListener("pageshow", (event) => event.persisted && location.reload());

// A key that is pressed while the next sentence loads would label the last one again.
let isLeaving = false;
addEventListener("submit", (event) => {
  if (isLeaving) event.preventDefault();
  isLeaving = event.target.method === "post";
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") document.activeElement.blur();
  const isTyping = event.target.matches("input, select");
  if (isTyping || isLeaving || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  const control = [...all("[data-key]")].find((element) => element.dataset.key === event.key.toLowerCase());
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
  isLeaving ||= control.matches("a");
});

// Periods and groups belong to the column that they were chosen for, and a period rules out splits.
for (const form of all("[data-grouping]")) {
  const clear = (selector) => form.querySelectorAll(selector).forEach((field) => (field.disabled = true));
  form.addEventListener("change", ({ target }) => target.name === "by" && clear("[name=period], [name=split], [name=group], [name=within]"), true);
  form.addEventListener("input", ({ target }) => {
    const other = form.elements[{ period: "split", split: "period" }[target.name]];
    if (!other) return;
    other.value = "";
    form.querySelectorAll("[name=group]").forEach((box) => (box.checked = false));
  });
}
for (const select of all("[data-at-once]")) select.addEventListener("change", () => select.form.requestSubmit());

for (const button of all("[data-copy]")) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
  });
}

for (const mark of all("figure a > [aria-label]")) {
  const title = document.createElementNS(mark.namespaceURI, "title");
  title.textContent = mark.getAttribute("aria-label");
  mark.parentNode.append(title);
}

for (const slow of all("[data-slow]")) {
  slow.addEventListener("click", ({ target }) => {
    if (target.matches("a")) slow.previousElementSibling.textContent = slow.dataset.slow;
  });
}

for (const waiting of all("[data-progress]")) {
  const timer = setInterval(async () => {
    const job = await (await fetch(waiting.dataset.progress)).json();
    waiting.querySelector("progress").value = job.done;
    if (job.is_ready && !document.activeElement.matches("input")) {
      clearInterval(timer);
      location.reload();
    }
  }, 1000);
}
if (all("[data-reload]").length) {
  setInterval(async () => {
    const page = await (await fetch(location.href)).text();
    if (!page.includes("data-reload")) location.reload();
  }, 3000);
}
