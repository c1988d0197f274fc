// Taking a file from the user, and what the page's forms share.

import { $, ask } from "../common.js";

/** The fields that hold something, as a query. */
export const filled = (fields) => new URLSearchParams([...fields].filter(([, value]) => value));
export const addressOf = (token) => `/api/tables/${encodeURIComponent(token)}`;

/** Stores the file with the server, and gives its token. */
export async function upload(file) {
  if (file.size > $("file").dataset.most) throw new Error("That file is too large for the page. Run: fhat lab FILE");
  return (await ask(`/api/tables?name=${encodeURIComponent(file.name)}`, { method: "POST", body: file })).table;
}

/** Calls `take` with each file that is chosen in `zone`, or dropped on `area`. */
export function receive(zone, area, take) {
  zone.querySelector("input").addEventListener("change", ({ target }) => {
    if (target.files[0]) take(target.files[0]);
    target.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    area.addEventListener(type, (event) => {
      event.preventDefault();
      event.stopPropagation();
      zone.classList.toggle("dragging", type === "dragover");
      if (type === "drop" && event.dataTransfer.files[0]) take(event.dataTransfer.files[0]);
    });
  }
}

/** Fills a list, and keeps `chosen` if that is still on it. `none` is the text of its first, empty entry. */
export function offer(select, none, names, chosen) {
  const options = document.createDocumentFragment();
  for (const name of names) options.append(new Option(name, name, false, name === chosen));
  select.replaceChildren(new Option(none, ""), options);
}

export function offerSheets(form, sheets, chosen = "") {
  offer(form.elements.sheet, "Work it out", sheets, chosen);
  form.querySelector(".sheets").hidden = sheets.length < 2;
}
