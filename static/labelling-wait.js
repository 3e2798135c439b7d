// Shows the first item as soon as labelling opens.

const POLL_MS = 3000;

// A refusal is news too: a reload then leads to the sign-in page, or says what is wrong.
async function hasNews() {
  const response = await fetch(`${location.pathname}/open`, { headers: { Accept: "application/json" } });
  return response.ok ? (await response.json()).open : response.status < 500;
}

setInterval(async () => {
  // A reload would take away the list of answers that were refused.
  if (document.hidden || !document.getElementById("refused").hidden) return;
  // A server that is restarting will answer a later try.
  if (await hasNews().catch(() => false)) location.reload();
}, POLL_MS);
