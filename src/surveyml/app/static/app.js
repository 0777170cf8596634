// Presses, fields, uploads and downloads. An element names its action in a data- attribute.

import "./lists.js";
import { post, refresh, send } from "./view.js";

const DOUBLE_CLICK_MS = 700;
const byId = (id) => document.getElementById(id);
const called = (call, ...values) => [...JSON.parse(call), ...values];

// The second half of a double click never presses whatever has since come under the pointer.
let last = {};
document.addEventListener("mousemove", ({ clientX, clientY }) => {
  if (Math.hypot(clientX - last.x, clientY - last.y) > 4) last = {};
});
function isStray({ detail, clientX: x, clientY: y, timeStamp }, control) {
  const stray = detail > 0 && timeStamp - last.timeStamp < DOUBLE_CLICK_MS && control.dataset.press !== last.press;
  if (!stray) last = { x, y, timeStamp, press: control.dataset.press };
  return stray;
}

async function download(control) {
  control.ariaBusy = true;
  const { address, name } = await post("download", control.dataset.download);
  control.ariaBusy = null;
  if (address) Object.assign(document.createElement("a"), { href: address, download: name }).click();
  else refresh();
}

document.addEventListener("click", (event) => {
  const control = event.target.closest("[data-press], [data-download], .copyable pre");
  if (!control || isStray(event, control)) return;
  const { press, confirm: question } = control.dataset;
  if (press) {
    if (!question || confirm(question)) send(called(press));
  } else if (control.matches("pre")) {
    navigator.clipboard.writeText(control.textContent).then(() => control.classList.add("copied"));
  } else send(null, () => void download(control));
});

function upload(input, files) {
  const bytes = [...files].reduce((sum, file) => sum + file.size, 0);
  if (bytes > Number(input.dataset.limit)) return alert(input.dataset.tooLarge);
  const [batch, chosen] = [crypto.randomUUID(), [...files]];
  send(called(input.dataset.upload, batch), async () => {
    for (const file of chosen) {
      await post(`upload/${batch}?${new URLSearchParams({ name: file.webkitRelativePath || file.name })}`, file);
    }
  });
}

document.addEventListener("change", ({ target }) => {
  if (target.dataset.change) send(called(target.dataset.change, target.type === "checkbox" ? target.checked : target.value));
  if (target.dataset.upload && target.files.length) {
    upload(target, target.files);
    target.value = "";
  }
});
document.addEventListener("input", ({ target }) => {
  if (target.dataset.slide) send(called(target.dataset.slide, target.valueAsNumber));
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  upload(byId("upload-rows") ?? byId("upload"), [event.dataTransfer.files[0]]);
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) {
    target.blur(); // which takes in what was being typed
    target.focus();
    if (!target.closest(".explorer")) byId("run")?.click();
  } else if (target.matches("path[data-press]") && (key === "Enter" || key === " ")) {
    target.dispatchEvent(new MouseEvent("click", { bubbles: true }));
  } else if (key === "Escape" && byId("offer-cancel")) byId("offer-cancel").click();
  else return;
  event.preventDefault();
});

// Whatever is new and needs attention is brought into view.
const seen = new WeakMap();
document.addEventListener("shown", () => {
  const dialog = document.querySelector("dialog");
  if (dialog && !dialog.open) dialog.showModal();
  for (const each of document.querySelectorAll(".field .problem, #status > *, .results")) {
    const state = each.matches(".problem") ? each.textContent : "seen";
    if (seen.get(each) === state) continue;
    seen.set(each, state);
    each.closest("details")?.setAttribute("open", "");
    if (each.matches(".results")) each.closest(".main").scrollTo(0, 0);
    else each.scrollIntoView({ block: "nearest" });
    if (each.matches(".questions")) each.querySelector("button")?.focus();
  }
});

// Only a press that is still on its way could be lost by leaving.
addEventListener("beforeunload", (event) => {
  document.activeElement.blur();
  if (document.body.ariaBusy) event.preventDefault();
});
addEventListener("hashchange", refresh);
addEventListener("focus", () => send());
refresh();
