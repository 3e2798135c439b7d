// Counts the seconds while a report is built. Once that is over, the same address leads on.

import { text } from "./texts.js";

const timer = document.querySelector("[role=timer]");
const began = Date.now() - 1000 * timer.dataset.seconds;

for (let isOver = false; !isOver; ) {
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } }).catch(() => null);
  const isOffline = !response || response.status >= 500;
  // Any other answer, such as the sign-in page, is for the reader to see.
  isOver = !isOffline && (await response.json().catch(() => ({ over: true }))).over;
  timer.textContent = isOffline ? text("offline") : text("elapsed", { seconds: Math.round((Date.now() - began) / 1000) });
}
// A download leaves this page on screen. A failure does not.
if (new URLSearchParams(location.search).get("then") === "download") timer.textContent = text("built");
location.reload();
