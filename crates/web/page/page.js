// Carries the reader's files to the verifier, and its report back.
"use strict";

/** @typedef {{role: string, name: string, bytes: Blob | string}} Given */
/** @typedef {{verdict?: object, title?: string, html?: string, problem?: string}} Answer */

/** WebAssembly has 4 GiB in all, for the file, its proof and its report. */
const MAX_LENGTH = 256 * 2 ** 20;
const TITLE = document.title;

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

const worker = new Worker(URL.createObjectURL(new Blob([element("worker").textContent])));
worker.postMessage(element("wasm").textContent);

/**
 * @param {Given[]} files
 * @param {string} roots
 * @returns {Promise<Answer>}
 */
function check(files, roots) {
  const labels = files.map(({ role, name }) => ({ role, name }));
  const request = JSON.stringify({ now: new Date(), roots, files: labels });
  const { port1, port2 } = new MessageChannel();
  worker.postMessage([request, ...files.map((file) => file.bytes)], [port2]);
  return new Promise((resolve) => {
    port1.onmessage = ({ data }) => {
      port1.close();
      resolve(data);
    };
  });
}

/**
 * @param {Answer} answer
 * @param {string} status
 */
function show({ title = TITLE, html = "", problem }, status) {
  document.title = title;
  // The verifier escapes all that it takes from a file, and the page's policy lets no markup run.
  element("report").innerHTML = html;
  element("status").className = problem ? "notice" : "";
  element("status").textContent = problem ?? status;
}

/** Counts the checks begun, so that a slow one cannot answer for a later one. */
let latest = 0;
/** @type {Promise<Answer> | undefined} */
let running;

async function update() {
  const own = ++latest;
  const files = ["document", "key", "policy", "content"].flatMap((role) =>
    [...(element(role).files ?? [])].map((file) => ({ role, name: file.name, bytes: file })),
  );
  const tooLong = files.find((file) => file.bytes.size > MAX_LENGTH);
  if (tooLong) {
    const problem = `${tooLong.name} is over this page's limit of 256 MiB. Use \`ctxseal verify\`.`;
    return show({ problem }, "");
  }
  if (files[0]?.role !== "document") {
    return show({}, "");
  }
  show({}, `Checking ${files[0].name}…`);
  // Typing a root asks for many checks, of which only the last is worth making.
  await running;
  if (own !== latest) {
    return;
  }
  const answer = await (running = check(files, element("roots").value));
  if (own === latest) {
    show(answer, "");
    // On a phone the report is out of sight, and a screen reader says only this line.
    const [heading, ...warnings] = element("report").querySelectorAll("h1, .warning");
    if (heading) {
      const more = warnings.length ? ", with a warning below" : "";
      element("status").textContent = `Result: ${heading.textContent}${more}`;
    }
  }
}

document.forms[0].addEventListener("input", update);
document.forms[0].addEventListener("reset", () => setTimeout(update));
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const files = event.dataTransfer?.files;
  // A file dropped on a field is that field's.
  if (files?.length && !(event.target instanceof HTMLInputElement)) {
    event.preventDefault();
    if (files.length > 1) {
      latest++;
      return show({ problem: "Drop one file at a time. A key or a policy goes in its own field." }, "");
    }
    element("document").files = files;
    update();
  }
});
