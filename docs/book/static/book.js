// A tap opens a picture at a size that can be read, and a notebook can be saved from a book on disk.
function enlarge(address, alt, width) {
  const dialog = make(document.body, "dialog", { className: "enlarged", onclick: () => dialog.close(), onclose: () => dialog.remove() });
  make(dialog, "button", { textContent: "Close" });
  make(dialog, "img", { src: address, alt }).style.width = width;
  dialog.showModal();
}

// A browser ignores `download` on a file: link and shows the notebook as text. So a script brings it.
function save(name, notebook) {
  const href = URL.createObjectURL(new Blob([notebook], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

document.querySelector("article.bd-article")?.addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (link?.hasAttribute("download") && link.protocol === "file:" && link.href.endsWith(".ipynb")) {
    event.preventDefault();
    make(document.body, "script", { src: `${link.href}.js` });
  } else if (link?.href.endsWith(".png") && !link.hasAttribute("download")) {
    event.preventDefault();
    enlarge(link.href, link.textContent, "max(100%, 900px)");
  } else if (!link && event.target.matches("img")) {
    const { src, alt, naturalWidth } = event.target;
    const sharper = event.target.closest(".cell")?.nextElementSibling?.querySelector(":scope > a[download][href$='.png']");
    enlarge(sharper?.href ?? src, alt, `max(100%, ${Math.min(naturalWidth, 1000)}px)`);
  }
});

// A search result's excerpt has to be fetched, which a page on disk may not do.
if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
