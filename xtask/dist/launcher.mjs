#!/usr/bin/env node
// Runs the binary of this platform's package, which npm chose among the optional dependencies.

import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { isatty } from "node:tty";

function findBinary() {
  const name = `ctxseal-${process.platform}-${process.arch}`;
  const suffix = process.platform === "win32" ? ".exe" : "";
  try {
    return createRequire(import.meta.url).resolve(`${name}/ctxseal${suffix}`);
  } catch {
    console.error(`ctxseal: the package ${name}, which holds the binary, is not installed`);
    process.exit(2);
  }
}

// These come first, so that no signal ends this process and leaves the binary running.
for (const signal of /** @type {const} */ (["SIGHUP", "SIGTERM", "SIGUSR1", "SIGUSR2"])) {
  process.on(signal, () => child.kill(signal));
}
// A terminal sends these to the binary too, and a second Ctrl-C means more to some agents.
const hasTerminal = [0, 1, 2].some(isatty);
for (const signal of /** @type {const} */ (["SIGINT", "SIGQUIT"])) {
  process.on(signal, () => hasTerminal || child.kill(signal));
}

const child = spawn(findBinary(), process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => {
  console.error(`ctxseal: ${error.message}`);
  process.exit(2);
});
child.on("exit", (status, signal) => {
  if (signal === null) {
    process.exit(status ?? 2);
  }
  // A shell stops its script only if the signal itself ended us. Node ignores a few, such as SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
