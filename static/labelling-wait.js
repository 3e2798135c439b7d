// Shows the first item as soon as labelling opens.

const POLL_MS = 3000;

async function isOpen() {
  const response = await fetch(`${location.pathname}/open`, { headers: { Accept: "application/json" } });
  return (await response.json()).open;
}

setInterval(async () => {
  // A reload would take away the list of answers that were refused.
  if (document.hidden || !document.getElementById("refused").hidden) return;
  // A server that is restarting will answer a later try.
  if (await isOpen().catch(() => false)) location.reload();
}, POLL_MS);
