const search = document.getElementById("search");
if (search) {
  const records = [...document.querySelectorAll(".decision")];
  const found = document.getElementById("found");
  const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const texts = records.map((record) => fold(record.textContent + " " + record.dataset.text));
  search.hidden = false;
  search.addEventListener("input", () => {
    const words = fold(search.value).split(/\s+/).filter(Boolean);
    records.forEach((record, index) => {
      record.hidden = !words.every((word) => texts[index].includes(word));
    });
    const count = records.filter((record) => !record.hidden).length;
    found.textContent = words.length ? `${count} of ${records.length} match “${search.value}”.` : "";
  });
}
