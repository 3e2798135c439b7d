// Says what long work is doing, and counts its seconds. Once it is over, the same address leads on.

import { text } from "./texts.js";

const [title, timer] = ["h1", "[role=timer]"].map((each) => document.querySelector(`#progress ${each}`));
const began = Date.now() - 1000 * timer.dataset.seconds;

for (let news = {}; !news.over; ) {
  await new Promise((resolve) => setTimeout(resolve, 1000));
  const response = await fetch(location.href, { headers: { "X-Refresh": "1" } }).catch(() => null);
  const isOffline = !response || response.status >= 500;
  // Any other answer, such as the sign-in page, is for the reader to see.
  news = isOffline ? {} : await response.json().catch(() => ({ over: true }));
  if (news.title && news.title !== title.textContent) title.textContent = news.title;
  timer.textContent = isOffline ? text("offline") : text("elapsed", { seconds: Math.round((Date.now() - began) / 1000) });
}
// A download leaves this page on screen. A failure does not.
if (new URLSearchParams(location.search).get("then") === "download") {
  title.textContent = text("done");
  for (const each of document.querySelectorAll("#progress p")) each.hidden = true;
}
location.reload();
