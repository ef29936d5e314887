// Carries what the reader gives to the verifier, and its report back.
"use strict";

/**
 * A file's bytes are read once, when it is given, so that what is listed is what was checked.
 * @typedef {{name: string, bytes: Blob | string, is_pasted?: boolean, role?: string, problem?: string}} Given
 * @typedef {{role: string, is_replaced: boolean, roots: string[], problem: string | null}} Understood
 * @typedef {{given?: Understood[], verdict?: object, title?: string, html?: string, problem?: string}} Answer
 */

/** WebAssembly has 4 GiB in all, for the file, its proof and its report. */
const MAX_LENGTH = 256 * 2 ** 20;
const TITLE = document.title;
/** @type {Record<string, string>} */
const ROLES = {
  document: "To check",
  root: "Root",
  key: "Key",
  policy: "Policy",
  time_root: "Time authority",
  copy: "Your copy",
  no_proof: "Not a proof",
};

/** @param {string} id */
const element = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

const worker = new Worker(URL.createObjectURL(new Blob([element("worker").textContent])));
worker.postMessage(element("wasm").textContent);

/** All that is in force, oldest first. @type {Given[]} */
let given = [];
/** The reader's actions, which run one at a time. */
let actions = Promise.resolve();
let waiting = 0;

/**
 * @param {Given[]} files
 * @returns {Promise<Answer>}
 */
function check(files) {
  const labels = files.map(({ name, is_pasted, role }) => ({ name, is_pasted, role }));
  const request = JSON.stringify({ now: new Date(), given: labels });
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
 * Takes the last result away at once, changes what is in force, and checks again.
 * @param {() => void | Promise<void>} change
 */
function act(change) {
  show({}, "Checking…");
  waiting++;
  actions = actions.then(async () => {
    /** @type {Answer} */
    let answer;
    try {
      await change();
      answer = await check(given);
    } catch (error) {
      answer = { problem: error instanceof Error ? error.message : String(error) };
    }
    const problem = settle(answer.given) ?? answer.problem;
    list();
    if (--waiting === 0) {
      const prompt = given.length ? "Now give the evidence page, proof or receipt to check." : "";
      show({ ...answer, problem }, prompt);
    }
  });
}

/**
 * Keeps what the verifier made of each thing, and gives the first problem with any.
 * @param {Understood[] | undefined} understood
 */
function settle(understood) {
  if (!understood) {
    return undefined;
  }
  let first;
  given = given.flatMap(/** @returns {Given[]} */ (file, index) => {
    const { role, is_replaced, roots, problem } = understood[index];
    if (problem) {
      first ??= `Nothing was checked. ${ROLES[role]}, ${file.name}: ${problem}.`;
    }
    if (problem && file.is_pasted) {
      // Back to where it can be corrected.
      element("text").value = String(file.bytes);
      return [];
    }
    if (roots.length) {
      const others = given.slice(0, index).map((other) => other.name);
      return roots.filter((root) => !others.includes(root)).map((root) => ({ name: root, bytes: root, role }));
    }
    return is_replaced ? [] : [{ ...file, role, problem: problem ?? undefined }];
  });
  return first;
}

function list() {
  const items = given.map((file) => {
    const [item, role, name, remove] = ["li", "strong", "bdi", "button"].map((tag) => document.createElement(tag));
    role.textContent = `${ROLES[file.role ?? ""] ?? "Given"}${file.problem ? " (unusable)" : ""}`;
    name.textContent = file.name;
    remove.textContent = "Remove";
    remove.setAttribute("type", "button");
    remove.setAttribute("aria-label", `Remove ${file.name}`);
    remove.addEventListener("click", () => {
      element("files").focus({ preventScroll: true });
      act(() => forget(file.name));
    });
    item.append(role, name, remove);
    return item;
  });
  element("given").replaceChildren(...items);
}

/**
 * @param {Answer} answer
 * @param {string} otherwise What to say if it has no result.
 */
function show({ title = TITLE, html = "", problem }, otherwise) {
  const status = element("status");
  document.title = title;
  // The verifier escapes all that it takes from a file, and the page's policy lets no markup run.
  element("report").innerHTML = html;
  const heading = element("report").querySelector("h1");
  const checked = given.find((file) => file.role === "document" || file.role === "no_proof");
  const warning = element("report").querySelector(".warning") ? ", with a warning below" : "";
  // A screen reader says only this line.
  const result = heading && `Result for ${checked?.name}: ${heading.textContent}${warning}`;
  status.className = problem ? "notice" : "";
  status.textContent = problem ?? result ?? otherwise;
  if (status.textContent) {
    (heading ?? status).scrollIntoView({ block: "nearest" });
  }
}

/** @param {string} name */
function forget(name) {
  given = given.filter((file) => file.name !== name);
}

/** @param {File[]} files Each takes the place of any earlier one with its name. */
function addFiles(files) {
  act(async () => {
    for (const file of files) {
      forget(file.name);
      if (file.size > MAX_LENGTH) {
        throw new Error(`${file.name} is over this page's limit of 256 MiB. Use \`ctxseal verify\`.`);
      }
      given.push({ name: file.name, bytes: new Blob([await file.arrayBuffer()]) });
    }
  });
}

let pasted = 0;

/** @param {string} text */
function addText(text) {
  element("text").value = "";
  act(() => {
    if (text.trim()) {
      given.push({ name: `pasted text ${++pasted}`, bytes: text, is_pasted: true });
    }
  });
}

element("files").addEventListener("change", () => {
  const files = [...(element("files").files ?? [])];
  // A field that kept its file would say nothing when the same path is chosen again.
  element("files").value = "";
  addFiles(files);
});
element("text").addEventListener("change", () => addText(element("text").value));
element("add").addEventListener("click", () => element("text").value && addText(element("text").value));
document.addEventListener("paste", (event) => {
  const data = event.clipboardData;
  const isCorrection = event.target === element("text") && element("text").value !== "";
  if (data && !isCorrection) {
    event.preventDefault();
    return data.files.length ? addFiles([...data.files]) : addText(data.getData("text"));
  }
});
document.addEventListener("dragover", (event) => event.preventDefault());
document.addEventListener("drop", (event) => {
  const data = event.dataTransfer;
  event.preventDefault();
  return data?.files.length ? addFiles([...data.files]) : addText(data?.getData("text") ?? "");
});
// The files may have changed by the time that Back returns here.
addEventListener("pagehide", () => {
  element("given").replaceChildren();
  act(() => void (given = []));
});
