// What the theme lacks on a phone, and in a book that was opened from disk.
const article = document.querySelector("main");

// A tap opens a picture at a size that can be read.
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

article.addEventListener("click", (event) => {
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

// The theme leaves a drawer open when its link leads to a section of the same page.
for (const drawer of document.querySelectorAll("dialog[id$=sidebar-modal]")) {
  drawer.addEventListener("click", ({ target }) => target.closest("a") && drawer.close());
}

// A phone shows no scroll bar, so whatever is wider than the page has to say so. A keyboard must reach it too.
function markWhatScrolls() {
  for (const box of article.querySelectorAll("div.math, .pst-scrollable-table-container, .cell_output :is(pre, .text_html, div[style])")) {
    if (box.classList.toggle("scrolls", box.scrollWidth > box.clientWidth)) box.tabIndex = 0;
  }
}
new ResizeObserver(() => requestAnimationFrame(markWhatScrolls)).observe(article);
new MutationObserver(markWhatScrolls).observe(article, { childList: true, subtree: true });
