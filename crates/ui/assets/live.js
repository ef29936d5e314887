// Adds the new turns of an open conversation as they come. Without it, the link at the end does that.

const EVERY_MS = 3000;

async function addNewTurns() {
  const link = document.querySelector("a#live");
  if (!(link instanceof HTMLAnchorElement)) return;
  const answer = document.hidden ? null : await fetch(link.href).catch(() => null);
  if (answer?.status === 401) return;
  if (answer?.ok) {
    const page = new DOMParser().parseFromString(await answer.text(), "text/html");
    document.querySelector("#turns")?.append(...page.querySelectorAll("#turns > *"));
    for (const id of ["end", "facts"]) {
      const shown = document.getElementById(id);
      const latest = page.getElementById(id);
      if (shown && latest && !shown.isEqualNode(latest)) shown.replaceWith(latest);
    }
  }
  setTimeout(addNewTurns, EVERY_MS);
}

setTimeout(addNewTurns, EVERY_MS);
