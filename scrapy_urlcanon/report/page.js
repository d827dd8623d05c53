const table = document.getElementById("urls");
const body = table.tBodies[0];
const headers = [...table.tHead.rows[0].cells];
const rows = [...body.rows].map((element) => {
  const cells = [...element.cells].map((cell) => cell.textContent);
  return { element, cells, text: cells.join(" ").toLowerCase() };
});
const compare = new Intl.Collator("en", { numeric: true }).compare;

document.getElementById("search").addEventListener("input", (event) => {
  const words = event.target.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const row of rows) row.element.hidden = !words.every((word) => row.text.includes(word));
  const found = rows.filter((row) => !row.element.hidden).length;
  document.getElementById("found").textContent = words.length ? `${found} of ${rows.length} rows` : "";
});

headers.forEach((header, column) => {
  header.querySelector("button").addEventListener("click", () => {
    const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    for (const other of headers) other.removeAttribute("aria-sort");
    header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => sign * compare(a.cells[column], b.cells[column]));
    body.replaceChildren(...rows.map((row) => row.element));
  });
});
