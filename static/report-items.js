// Adds search to the lists of items in report.html. The file reads whole without this script.

// Some writers put spaces around the Latin words in Chinese text, and some do not.
const OPTIONAL_SPACE = /(?<=\p{sc=Han}) | (?=\p{sc=Han})/gu;
const folded = (text) => text.normalize("NFKC").toLowerCase().replace(OPTIONAL_SPACE, "");

for (const finder of document.querySelectorAll(".finder")) {
  const [input, status] = finder.querySelectorAll("input, [role=status]");
  const items = [...finder.nextElementSibling.children];

  const search = () => {
    const wanted = folded(input.value.trim());
    for (const item of items) item.hidden = !folded(item.lastElementChild.textContent).includes(wanted);
    const found = items.filter((item) => !item.hidden && item.classList.contains(location.hash.slice(1)));
    status.textContent = wanted && status.dataset.text.replace("{count}", found.length);
  };

  finder.hidden = false;
  input.addEventListener("input", search);
  addEventListener("hashchange", () => {
    if (!input.value) return;
    input.value = "";
    search();
  });
}

// A list belongs to one judge, so the list and the chosen judge follow each other.
for (const judges of document.querySelectorAll(".judges")) {
  judges.addEventListener("change", () => {
    const links = document.querySelectorAll(`[data-view="${judges.dataset.question}-items"]`);
    if (document.querySelector(".selection:target")) [...links].find((link) => link.offsetParent).click();
  });
}

function chooseTheJudgeOfTheList() {
  const list = document.getElementById(location.hash.slice(1));
  const radio = document.getElementById(list?.dataset.radio);
  if (radio) radio.checked = true;
}

addEventListener("hashchange", chooseTheJudgeOfTheList);
chooseTheJudgeOfTheList();
