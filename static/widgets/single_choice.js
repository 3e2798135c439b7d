// One label from a list. A key or a tap answers at once, and a number is typed as it is written.

import { mountOptions } from "./controls.js";
import { mountTyping } from "./typing.js";

export default function mount(root, answer) {
  const options = mountOptions(root, choose);
  const typing = mountTyping(root, options);

  function choose(value) {
    typing.clear();
    answer(value);
  }

  return {
    show(value) {
      typing.clear();
      options.highlight([value]);
    },
    press: typing.press,
    describe: options.titleOf,
  };
}
