"use strict";
const TARGET_SELECTOR = "main span";
const VIEWPORT_MARGIN = 8;
const definitions = document.getElementsByTagName("data");
let activeTarget = null;

function createElement(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function createSenseRow(entry) {
  const [index, percentage] = entry.split(":");
  const definition = definitions[index];
  return createElement(
    "div",
    createElement("output", `${percentage}%`),
    createElement("b", definition.title),
    createElement("div", definition.textContent),
    createElement("small", definition.value),
  );
}

function positionTooltip() {
  if (!activeTarget) return;
  const tooltip = document.getElementById("tip");
  const box = activeTarget.getBoundingClientRect();
  const { clientWidth, clientHeight } = document.documentElement;
  const spaceBelow = clientHeight - box.bottom;
  const isBelow = tooltip.scrollHeight + VIEWPORT_MARGIN < spaceBelow || spaceBelow > box.top;
  tooltip.style.maxHeight = `${(isBelow ? spaceBelow : box.top) - VIEWPORT_MARGIN}px`;
  const maxLeft = clientWidth - tooltip.offsetWidth - VIEWPORT_MARGIN;
  tooltip.style.left = `${Math.max(VIEWPORT_MARGIN, Math.min(box.left, maxLeft))}px`;
  tooltip.style.top = `${isBelow ? box.bottom : box.top - tooltip.offsetHeight}px`;
}

// Show the senses of `target`, or hide the tooltip if it is null.
function showTooltip(target) {
  const tooltip = document.getElementById("tip");
  if (!tooltip || target === activeTarget) return;
  activeTarget?.removeAttribute("aria-describedby");
  activeTarget = target;
  tooltip.hidden = !target;
  if (!target) return;
  const { s: senses, r: reason } = target.dataset;
  const rows = senses ? senses.split(" ").map(createSenseRow) : [createElement("div", reason)];
  tooltip.replaceChildren(...rows);
  target.setAttribute("aria-describedby", "tip");
  positionTooltip();
}

function handlePointerOrFocus({ target }) {
  if (!target.closest("#tip")) showTooltip(target.closest(TARGET_SELECTOR));
}

function focusAdjacentTarget(target, direction) {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_ELEMENT, (element) =>
    element.matches(TARGET_SELECTOR) ? NodeFilter.FILTER_ACCEPT : NodeFilter.FILTER_SKIP,
  );
  walker.currentNode = target;
  walker[direction]()?.focus();
}

// Unlike mouseover, mousemove does not fire when the keyboard scrolls the page under the pointer.
for (const type of ["mousemove", "click", "focusin"]) {
  document.addEventListener(type, handlePointerOrFocus);
}
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") showTooltip(null);
  const direction = { ArrowLeft: "previousNode", ArrowRight: "nextNode" }[event.key];
  const hasModifier = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (direction && !hasModifier && event.target.matches(TARGET_SELECTOR)) {
    event.preventDefault();
    focusAdjacentTarget(event.target, direction);
  }
});
addEventListener("scroll", positionTooltip);
addEventListener("resize", positionTooltip);
