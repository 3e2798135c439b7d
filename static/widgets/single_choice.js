// One label from a list. A key or a tap answers at once.

import { mountOptions } from "./controls.js";

export default function mount(root, answer) {
  const options = mountOptions(root, answer);
  return {
    show: (value) => options.highlight([value]),
    press: options.press,
    describe: options.titleOf,
  };
}
