// Runs the verifier away from the page, which stays responsive meanwhile.
"use strict";

/**
 * The exports of src/boundary.rs.
 * @typedef {object} Verifier
 * @property {WebAssembly.Memory} memory
 * @property {(length: number) => number} ctxseal_argument
 * @property {() => number} ctxseal_answer
 * @property {() => number} ctxseal_answer_length
 */

/** @type {Promise<WebAssembly.Module>} */
let compiled;

/** @type {WebAssembly.Instance | undefined} */
let instance;
/** One check runs at a time. */
let queue = Promise.resolve();

/** @param {(Blob | string)[]} parts The request, then each file that it labels. */
async function answer(parts) {
  instance ??= await WebAssembly.instantiate(await compiled);
  const verifier = /** @type {Verifier} */ (/** @type {unknown} */ (instance.exports));
  for (const part of parts) {
    const bytes =
      typeof part === "string" ? new TextEncoder().encode(part) : new Uint8Array(await part.arrayBuffer());
    const address = verifier.ctxseal_argument(bytes.length) >>> 0;
    new Uint8Array(verifier.memory.buffer).set(bytes, address);
  }
  const address = verifier.ctxseal_answer() >>> 0;
  const bytes = new Uint8Array(verifier.memory.buffer, address, verifier.ctxseal_answer_length());
  return JSON.parse(new TextDecoder().decode(bytes));
}

// The first message is the verifier, gzipped and in base64. Each later one has a port for its answer.
self.onmessage = ({ data, ports: [port] }) => {
  if (!port) {
    const packed = new Blob([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))]);
    const wasm = new Response(packed.stream().pipeThrough(new DecompressionStream("gzip")));
    compiled = wasm.arrayBuffer().then(WebAssembly.compile);
    return;
  }
  queue = queue.then(async () => {
    try {
      port.postMessage(await answer(data));
    } catch (error) {
      // It may have stopped halfway, so the next check starts afresh.
      instance = undefined;
      port.postMessage({ problem: `The check could not run here (${error}). Try \`ctxseal verify\`.` });
    }
  });
};
