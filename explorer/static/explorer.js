// Every view works without this. It adds the keys, the hints on figures, and the waiting for results.
"use strict";

const all = (selector) => document.querySelectorAll(selector);

document.documentElement.classList.add("scripted");

// The browser now has the token in a cookie. An address that is copied or bookmarked must not give it away.
const address = new URL(location);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}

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
    if (other) other.value = "";
  });
}
for (const select of all("[data-at-once]")) select.addEventListener("change", () => select.form.requestSubmit());

addEventListener("click", async ({ target }) => {
  if (!target.matches("[data-copy]")) return;
  await navigator.clipboard.writeText(target.previousElementSibling.textContent);
  target.textContent = "Copied";
});

addEventListener("mouseover", ({ target }) => {
  if (!target.matches("a.mark > [aria-label]:only-child")) return;
  const title = document.createElementNS(target.namespaceURI, "title");
  title.textContent = target.getAttribute("aria-label");
  target.after(title);
});

for (const slow of all("[data-slow]")) {
  slow.addEventListener("click", ({ target }) => {
    if (target.matches("a")) slow.previousElementSibling.textContent = slow.dataset.slow;
  });
}

// Only the results are replaced, so that what is being typed or ticked stays.
async function showResults(address) {
  const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  document.querySelector("#results").replaceWith(page.querySelector("#results") ?? page.querySelector("section"));
}
for (const later of all("[data-results]")) showResults(later.dataset.results);

async function showResultsWhenReady() {
  let isAnyReady = false;
  for (const waiting of all("[data-progress]")) {
    const task = await (await fetch(waiting.dataset.progress)).json();
    waiting.querySelector("progress").value = task.done;
    isAnyReady ||= task.is_ready;
  }
  if (isAnyReady) await showResults(location.href);
  if (all("[data-progress]").length) setTimeout(showResultsWhenReady, 500);
}
showResultsWhenReady();

if (all("[data-reload]").length) {
  setInterval(async () => {
    const page = await (await fetch(location.href)).text();
    if (!page.includes("data-reload")) location.reload();
  }, 3000);
}
