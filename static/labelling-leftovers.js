// Sends the answers that other pages left in this browser, and says what became of them.

import { Outbox } from "./labelling-outbox.js";
import { $, listed, showRefused } from "./labelling-status.js";
import { text } from "./texts.js";

const NO_LONGER_OPEN = [403, 404];
const { rater, tokenUrl, reloads } = $("leftovers").dataset;
const here = $("desk")?.dataset;
let arrived = 0;

function deliver(place) {
  const notice = $("undelivered").content.firstElementChild.cloneNode(true);
  const outbox = new Outbox({ ...place, tokenUrl }, Date.now(), {
    onReply({ refused }, answers) {
      notice.remove();
      showRefused(refused, answers);
      showArrived(answers.filter(({ item }) => refused.every((each) => each.item !== item)).length);
      if (reloads && !outbox.unsent.length && $("refused").hidden) location.reload();
    },
    onTrouble(status) {
      const isFinal = NO_LONGER_OPEN.includes(status);
      if (isFinal) outbox.stopTrying();
      for (const part of notice.querySelectorAll("[data-final]")) {
        part.hidden = part.dataset.final !== String(isFinal);
      }
      if (notice.isConnected) return;
      notice.querySelector("ul").replaceChildren(...outbox.unsent.map((answer) => listed(answer)));
      $("leftovers").append(notice);
    },
  });
  notice.querySelector("button").addEventListener("click", () => {
    $("discard-now").onclick = () => {
      outbox.discard();
      notice.remove();
    };
  });
  outbox.send();
}

function showArrived(more) {
  arrived += more;
  $("arrived").hidden = !arrived;
  $("arrived").querySelector("p").textContent = text(arrived === 1 ? "oneArrived" : "manyArrived", { count: arrived });
}

for (const place of Outbox.placesOf(rater)) {
  if (place.url !== here?.url || place.study !== here.study) deliver(place);
}
