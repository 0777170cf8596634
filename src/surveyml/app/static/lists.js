// Searching a list: the variables on the Data screen, and the menu of any field that takes names.

import { send } from "./view.js";

const MAX_LISTED = 2000;
const byId = (id) => document.getElementById(id);
const menu = byId("menu");
const fold = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

function variables() {
  const list = byId("variable-list");
  return list ? (list.items ??= JSON.parse(list.textContent)) : [];
}

/** How well an item matches a typed word; 0 if not at all. "satisfaction" finds "satisfied" by their stem. */
function score(item, word) {
  const [name, text] = (item.folded ??= [fold(item.value), fold(` ${item.value} ${item.label ?? ""}`)]);
  if (name.startsWith(word)) return name === word ? 16 : 5;
  const words = text.split(/[^\p{L}\p{N}]+/u);
  if (words.some((each) => each.startsWith(word))) return words.includes(word) ? 6 : 4;
  const stem = word.slice(0, Math.max(5, Math.ceil(word.length / 2)));
  if (/^\p{L}+$/u.test(word) && words.some((each) => each.startsWith(stem))) return 3;
  return text.includes(word) ? 1 : 0;
}

function matching(items, typed) {
  const words = fold(typed).split(/\s+/).filter(Boolean);
  const scored = items.map((item) => [item, words.map((word) => score(item, word))]);
  const total = ([item, scores]) => scores.reduce((sum, each) => sum + each, item.value === typed ? 99 : 0);
  const found = scored.filter(([, scores]) => scores.every(Boolean)).sort((a, b) => total(b) - total(a));
  return found.slice(0, MAX_LISTED).map(([item]) => item);
}

/** Users' words only ever enter the page as text. */
function option({ value, label, kind }, call, id) {
  const row = Object.assign(document.createElement("div"), { id, role: "option", value });
  row.dataset.press = JSON.stringify([...JSON.parse(call), value]);
  for (const [className, textContent] of Object.entries({ name: value, kind, label })) {
    if (textContent) row.append(Object.assign(document.createElement("span"), { className, textContent }));
  }
  row.classList.toggle("asks", kind === "question");
  return row;
}

function highlight(list, row, owner) {
  list.querySelector(".active")?.classList.remove("active");
  row?.classList.add("active");
  row?.scrollIntoView({ block: "nearest" });
  owner.setAttribute("aria-activedescendant", row?.id ?? "");
}

function stepped(list, key) {
  const at = list.querySelector(".active");
  return (key === "ArrowDown" ? at?.nextSibling : at?.previousSibling) ?? at ?? list.firstChild;
}

// The list of variables.

function listVariables() {
  const [list, search] = [byId("variables"), byId("search")];
  if (!list) return;
  if (list.items !== variables() || list.typed !== search.value) {
    const top = list.typed === search.value ? list.scrollTop : 0;
    [list.items, list.typed] = [variables(), search.value];
    const found = matching(list.items, list.typed);
    list.replaceChildren(...found.map((item, at) => option(item, list.dataset.choose, `variable-${at}`)));
    list.scrollTop = top;
  }
  const chosen = [...list.children].find((row) => row.value === list.dataset.chosen);
  if (list.chosen === list.dataset.chosen) chosen?.classList.add("active");
  else highlight(list, chosen, list);
  list.chosen = list.dataset.chosen;
}

// A field's menu. What is typed and left in the field is taken as it stands, never dropped.

let box = null;

function openMenu(input) {
  box = input;
  const typed = input.value === input.defaultValue ? "" : input.value.trim();
  const found = matching(input.dataset.items ? JSON.parse(input.dataset.items) : variables(), typed);
  if (typed && !found.some(({ value }) => value === typed)) found.push({ value: typed, label: "as typed" });
  menu.replaceChildren(...found.map((item, at) => option(item, input.dataset.pick, `option-${at}`)));
  const { left, top, bottom, width } = input.getBoundingClientRect();
  const isBelow = innerHeight - bottom > Math.min(top, 220);
  const wide = Math.min(Math.max(width, 280), innerWidth - 16);
  Object.assign(menu.style, {
    left: `${Math.min(left, innerWidth - wide - 8)}px`,
    width: `${wide}px`,
    top: isBelow ? `${bottom + 2}px` : "auto",
    bottom: isBelow ? "auto" : `${innerHeight - top + 2}px`,
    maxHeight: `${Math.min(320, (isBelow ? innerHeight - bottom : top) - 10)}px`,
  });
  menu.hidden = !found.length;
  menu.scrollTop = 0;
  markHeld();
  highlight(menu, typed ? menu.firstChild : null, input);
}

function markHeld() {
  const held = JSON.parse(box?.dataset.held ?? "[]");
  for (const row of menu.children) row.ariaSelected = held.includes(row.value);
  box?.setAttribute("aria-controls", "menu");
  box?.setAttribute("aria-expanded", !menu.hidden);
}

function closeMenu() {
  menu.hidden = true;
  markHeld();
}

function takeTyped(input) {
  const [typed, isList] = [input.value.trim(), "held" in input.dataset];
  if (!input.searched && input.value !== input.defaultValue && (typed || !isList)) {
    send([...JSON.parse(input.dataset.pick), typed]);
  }
  if (input.searched || !input.defaultValue) input.value = input.defaultValue;
  input.searched = false;
}

menu.addEventListener("mousedown", (event) => event.preventDefault()); // The field keeps the focus.
menu.addEventListener("click", ({ target }) => {
  if (!target.closest("[role=option]")) return;
  // A list stays open for more. Its typed words were a search, and so are no choice.
  if ("held" in box.dataset) box.searched = true;
  else {
    box.value = box.defaultValue;
    closeMenu();
  }
});
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-pick]")) return;
  target.select();
  openMenu(target);
});
document.addEventListener("input", ({ target }) => {
  if (target.id === "search") listVariables();
  if (!target.matches("[data-pick]")) return;
  target.searched = false;
  openMenu(target);
});
document.addEventListener("focusout", ({ target }) => {
  if (!target.matches("[data-pick]") || document.activeElement === target) return;
  takeTyped(target);
  closeMenu();
});
document.addEventListener("pointerdown", ({ target }) => target === box || menu.contains(target) || closeMenu());
document.addEventListener("wheel", ({ target }) => menu.contains(target) || closeMenu());
document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  const [isArrow, isEnter] = [key === "ArrowDown" || key === "ArrowUp", key === "Enter" && !event.ctrlKey && !event.metaKey];
  if (target.matches("[data-pick]") && isArrow) {
    if (menu.hidden) openMenu(target);
    highlight(menu, stepped(menu, key), target);
  } else if (target.matches("[data-pick]") && (isEnter || key === "Escape")) {
    const row = isEnter && !menu.hidden && menu.querySelector(".active");
    if (row) row.click();
    target.searched ||= Boolean(row) || !isEnter;
    takeTyped(target);
    closeMenu();
  } else if ((target.id === "variables" && isArrow) || (target.id === "search" && (isEnter || key === "ArrowDown"))) {
    const list = byId("variables");
    const row = target === list ? stepped(list, key) : list.firstChild;
    list.focus();
    highlight(list, row, list);
    row?.click();
  } else return;
  event.preventDefault();
});
document.addEventListener("shown", () => {
  listVariables();
  if (box?.isConnected) markHeld();
  else closeMenu();
});
