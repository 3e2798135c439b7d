// Another provider has other fields and hints, so the server draws the form again.
const provider = document.querySelector("[data-redraws]");
provider.addEventListener("change", () => provider.form.requestSubmit());
