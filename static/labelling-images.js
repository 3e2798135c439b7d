// An item's images: whether they have loaded, and the enlarged view.
// They start to load when their card arrives, which is before it is shown.

const MIN_MAGNIFICATION = 2.5;
let shown = 0;

const dialog = () => document.getElementById("zoom");
const imagesOf = (item) => [...item.querySelectorAll(".zoom img")];

export function watchImages(item) {
  for (const image of imagesOf(item)) {
    image.onload = image.onerror = () => showState(image);
    showState(image);
  }
}

export function retryImages(item) {
  for (const image of item.querySelectorAll("[data-state=failed] img")) {
    image.src = image.getAttribute("src");
    showState(image);
  }
}

function showState(image) {
  const item = image.closest(".item");
  image.parentElement.dataset.state = !image.complete ? "loading" : image.naturalWidth ? "loaded" : "failed";
  item.querySelector(".image-trouble").hidden = !item.querySelector("[data-state=failed]");
}

function enlarge(at) {
  const images = imagesOf(dialog().closest(".item"));
  shown = (at + images.length) % images.length;
  const { src, alt } = images[shown];
  const place = dialog().querySelector("[data-place]");
  const side = images[shown].closest(".responses > *")?.querySelector("h2 .badge").innerText;
  const count = images.length > 1 && place.dataset.place.replace("{at}", shown + 1).replace("{count}", images.length);
  place.textContent = [side, count].filter(Boolean).join(" · ");
  for (const button of dialog().querySelectorAll("[data-turns]")) button.hidden = images.length < 2;
  dialog().querySelector(".enlarged").replaceChildren(Object.assign(new Image(), { src, alt }));
  dialog().querySelector("[data-magnifies]").ariaPressed = "false";
  if (!dialog().open) dialog().showModal();
}

/** Between the whole image and a close view of the point that was clicked, or of the middle. */
function magnify(click) {
  const frame = dialog().querySelector(".enlarged");
  const image = frame.firstElementChild;
  const { naturalWidth: width, naturalHeight: height } = image;
  const box = frame.getBoundingClientRect();
  const fit = Math.min(box.width / width, box.height / height);
  const scale = Math.max(1, MIN_MAGNIFICATION * fit);
  const isClose = image.classList.toggle("close");
  dialog().querySelector("[data-magnifies]").ariaPressed = String(isClose);
  image.style.width = isClose ? `${width * scale}px` : "";
  const x = click ? click.clientX - box.left - box.width / 2 : 0;
  const y = click ? click.clientY - box.top - box.height / 2 : 0;
  frame.scrollTo((width * scale - box.width) / 2 + (x * scale) / fit, (height * scale - box.height) / 2 + (y * scale) / fit);
  frame.focus(); // so that the arrow keys move the view
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const item = target.closest(".item");
  const picture = target.closest(".zoom");
  if (picture?.dataset.state === "failed") retryImages(item);
  else if (picture) {
    // The focus returns here afterwards, and Enter must then still confirm an answer.
    if (event.detail) item.focus({ preventScroll: true });
    enlarge(imagesOf(item).indexOf(picture.firstElementChild));
  } else if (target.closest("[data-command=zoom]") && dialog()) enlarge(0);
  else if (target.matches("[data-turns]")) enlarge(shown + Number(target.dataset.turns));
  else if (target.matches("[data-magnifies]")) magnify();
  else if (target.matches(".enlarged img")) magnify(event);
});

document.addEventListener("keydown", ({ key, target }) => {
  if (!target.closest("#zoom[open]")) return;
  const by = { ArrowLeft: -1, ArrowRight: 1 }[key];
  if (key === "Enter" && target.matches(".enlarged")) magnify();
  else if (by && !dialog().querySelector(".close")) enlarge(shown + by);
});
