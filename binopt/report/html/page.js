"use strict";

const operators = [...document.querySelectorAll(".op")];
const filters = document.querySelector(".filters");
let clearFilters = () => {};

if (filters) {
  const [search, topic, tally] = ["input", "select", "output"].map((name) => filters.querySelector(name));
  const texts = operators.map((op) => `${op.firstElementChild.textContent} ${op.dataset.words}`.toLowerCase());
  const total = tally.textContent;

  const apply = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    operators.forEach((op, at) => {
      const onTopic = !topic.value || op.dataset.topics.split("|").includes(topic.value);
      op.hidden = !(onTopic && words.every((word) => texts[at].includes(word)));
    });
    const left = operators.filter((op) => !op.hidden).length;
    tally.textContent = left === operators.length ? total : `${left.toLocaleString("en")} of ${total}`;
  };
  clearFilters = () => {
    search.value = topic.value = "";
    apply();
  };
  filters.addEventListener("input", apply);
  addEventListener("pageshow", apply); // the browser may have restored the fields
  filters.hidden = false;
}

function reveal(hash) {
  const op = operators.find((each) => `#${each.id}` === hash);
  if (!op) return;
  if (op.hidden) clearFilters();
  op.open = true;
  op.scrollIntoView();
  op.firstElementChild.focus({ preventScroll: true });
}

// A click counts too, since a link to the current hash changes nothing.
addEventListener("click", (event) => reveal(event.target.closest("a")?.hash));
addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
