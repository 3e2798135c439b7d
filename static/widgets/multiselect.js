// Any number of labels. Keys toggle, and Enter confirms.

import { commas, text } from "../texts.js";
import { mountConfirm, mountOptions } from "./controls.js";

export default function mount(root, answer, edit) {
  let chosen = [];
  const confirm = mountConfirm(root, () => chosen, answer);
  const options = mountOptions(root, (toggled) => {
    const next = options.values.filter((value) => chosen.includes(value) !== (value === toggled));
    show(next.length ? next : null);
    edit(next.length ? next : null);
  });

  function show(value) {
    chosen = value ?? [];
    options.highlight(chosen);
    confirm.update(value?.length === 0);
  }

  return {
    show,
    press: (key) => options.press(key) || confirm.press(key),
    describe: (value) => commas(value) || text("noLabel"),
  };
}
