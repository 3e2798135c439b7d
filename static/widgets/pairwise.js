export { default } from "./single_choice.js";
