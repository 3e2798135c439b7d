// Keeps the parts of a page that are marked data-live up to date.

const REFRESH_MS = 1500;

async function refresh() {
  const response = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of document.querySelectorAll("[data-live]")) {
    const update = fresh.getElementById(part.id);
    if (part.querySelector("dialog[open], .menu[open]")) continue;
    for (const { id } of part.querySelectorAll("details[id][open]")) {
      fresh.getElementById(id)?.setAttribute("open", "");
    }
    // An unchanged part stays, so that it keeps the focus and any selection.
    if (update && !update.isEqualNode(part)) part.replaceWith(update);
  }
}

while (true) {
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
  // A server that is restarting will answer a later try.
  if (!document.hidden) await refresh().catch(() => {});
}
