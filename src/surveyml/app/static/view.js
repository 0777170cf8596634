// The page shows what the server holds. It sends presses in order, and patches itself to match each answer.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const screen = () => location.hash.slice(1) || "data";
const largeParts = () => new Map([...document.querySelectorAll("[data-key]")].map((part) => [part.dataset.key, part]));

let queue = Promise.resolve();
let [waiting, version, busy, delay, timer] = [0, null, false, 0, null];
let released = Promise.resolve();

/** Post until the server answers: a connection that has dropped may come back. */
export async function post(address, body) {
  for (;;) {
    const response = await fetch(address, { method: "POST", body }).catch(() => null);
    // A dropped folder, or a file that has since been moved, fails as a lost connection does.
    if (!response && body instanceof File) await body.slice(0, 1).arrayBuffer();
    document.getElementById("lost").hidden = Boolean(response) && response.status !== 403;
    if (response?.ok) return response.json();
    if (response && response.status !== 403) throw new Error(`surveyml answered ${response.status}.`);
    await pause(1000);
  }
}

/** Call an action, or with none only ask what has changed. `first` is awaited in the press's turn. */
export function send(press, first) {
  waiting += 1;
  if (press) [delay, document.body.ariaBusy] = [15, true];
  clearTimeout(timer);
  queue = queue
    .then(first)
    .then(() => exchange(press))
    .catch((error) => alert(`That did not work. ${error.message}`))
    .then(() => {
      if ((waiting -= 1)) return;
      document.body.ariaBusy = null;
      document.body.dataset.state = busy ? "working" : "idle";
      delay = busy ? Math.min(1.4 * delay + 5, 400) : 2000;
      timer = setTimeout(send, delay);
    });
}

export function refresh() {
  [version, delay] = [null, 15];
  send();
}

async function exchange(press) {
  const from = screen();
  const asked = { screen: from, press, id: crypto.randomUUID(), version, held: [...largeParts().keys()] };
  const answer = await post("view", JSON.stringify(asked));
  if (!answer.html) return;
  await released; // Nothing moves between pressing a mouse button and letting it go.
  if (answer.screen !== from) history.pushState(null, "", `#${answer.screen}`);
  version = null;
  // An answer is out of date while other presses wait, and would take back what they typed.
  if (waiting > 1 || answer.screen !== screen()) return;
  ({ version, busy } = answer);
  const [template, held] = [document.createElement("template"), largeParts()];
  template.innerHTML = answer.html;
  patch(document.getElementById("page"), template.content.firstElementChild);
  for (const standIn of document.querySelectorAll("[data-stand-in]")) standIn.replaceWith(held.get(standIn.dataset.key));
  document.dispatchEvent(new Event("shown"));
}

document.addEventListener("pointerdown", () => {
  const lifted = new Promise((resolve) => document.addEventListener("pointerup", resolve, { once: true }));
  released = Promise.race([lifted.then(() => pause(0)), pause(600)]);
});

const identity = (node) => node.dataset?.key ?? `${node.nodeName} ${node.id} ${node.getAttribute?.("class")}`;

/** Make `old` like `fresh`, keeping the nodes that stay, and so the focus, the scrolling and the open folds. */
function patch(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== fresh.data) old.data = fresh.data;
    return;
  }
  if (old.dataset.key) return;
  const isTyping = old === document.activeElement && old.value !== old.defaultValue;
  const [value, isNew] = [fresh.value, old.getAttribute("value") !== fresh.getAttribute("value")];
  for (const { name } of [...old.attributes]) if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  if (old.id === "variables") return; // The page fills this list itself.
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    if (child.nodeType === Node.TEXT_NODE && next?.nodeType !== Node.TEXT_NODE) {
      old.insertBefore(child, next);
      continue;
    }
    let same = next;
    while (same && identity(same) !== identity(child)) same = same.nextSibling;
    if (!same) old.insertBefore(child, next);
    else {
      while (next !== same) (next = next.nextSibling).previousSibling.remove();
      next = same.nextSibling;
      patch(same, child);
    }
  }
  while (next && next !== old.lastChild) old.lastChild.remove();
  next?.remove();
  if (old.matches("[type=checkbox]")) old.checked = fresh.checked;
  else if (old.matches("select") || (old.matches("[type=text]") && (isNew || !isTyping))) {
    if (old.value !== value) old.value = value;
  }
}
