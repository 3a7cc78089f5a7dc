// The search, in place of Sphinx's file of this name. The index that search.py wrote calls search().
// Stemmer and stopwords are Sphinx's.
const WORD = /[\p{L}\p{N}]+/gu;
const stems = new Map();

// One form for "Naïve" and "naive", "discretization" and "discretised", "neighbors" and "neighbour".
function stem(word) {
  if (!stems.has(word)) {
    const plain = word.toLowerCase().normalize("NFD").replace(/\p{M}/gu, "");
    const american = plain.replace(/(?<=...[iy])s(?=e|ing|ation)/, "z").replace(/(?<=...)our/, "or");
    stems.set(word, (stem.stemmer ??= new Stemmer()).stemWord(american));
  }
  return stems.get(word);
}

const wordsOf = (text) => (text.match(WORD) ?? []).filter((word) => !stopwords.has(word.toLowerCase())).map(stem);
const spaced = (text) => ` ${wordsOf(text).join("  ")} `;
const count = (text, part) => text.split(part).length - 1;

// The pages that have every word of the query, best first, each by its best section.
// For a term of the glossary, the page that explains it comes before them.
function hitsFor(query, { sections, glossary }) {
  for (const section of sections) section.words ??= [section.heading, section.text, section.code].map(spaced);
  const isWhole = (word) => sections.some(({ words }) => words.some((field) => field.includes(` ${word} `)));
  const wanted = wordsOf(query).map((word) => (isWhole(word) ? ` ${word} ` : ` ${word}`)); // or a word's start
  if (!wanted.length) return [];
  const weight = ({ words: [heading, text, code] }, part) =>
    3 * heading.includes(part) + Math.log1p(count(text, part)) + 0.3 * code.includes(part);
  const score = (section) => wanted.reduce((sum, word) => sum + weight(section, word), 3 * weight(section, wanted.join("")));

  const pages = new Map();
  for (const page of new Set(sections.map((section) => section.page))) {
    const own = sections.filter((section) => section.page === page);
    const [best, ...rest] = own.map((section) => ({ ...section, score: score(section) })).sort((a, b) => b.score - a.score);
    pages.set(page, {
      ...best,
      title: own[0].heading,
      score: best.score + Math.log1p(rest.reduce((sum, section) => sum + section.score, score(own[0]))),
      hasAll: wanted.every((word) => own.some((section) => weight(section, word))),
    });
  }
  const isAsked = ({ terms }) => terms.map(spaced).includes(spaced(query));
  const defined = glossary.filter(isAsked).map(({ terms, meaning, address }) => {
    const named = sections.find(({ page, anchor }) => address === `${page}#${anchor}`);
    return { ...pages.get(named?.page ?? address), ...named, text: `${terms.join(", ")}: ${meaning}` };
  });
  const hits = [...defined, ...[...pages.values()].filter((page) => page.hasAll).sort((a, b) => b.score - a.score)];
  return hits.filter((hit, place) => hits.findIndex(({ page }) => page === hit.page) === place);
}

// Some thirty words of `text` around the place where it has most of the query, with those words marked.
function excerpt(text, query) {
  const wanted = wordsOf(query), paragraph = Object.assign(document.createElement("p"), { className: "context" });
  const words = text.split(" ");
  const marks = words.map((word) => wordsOf(word).some((part) => wanted.some((each) => part.startsWith(each))));
  const runs = marks.map((isMarked, place) => isMarked * marks.slice(place, place + wanted.length).filter(Boolean).length);
  const start = Math.max(runs.indexOf(Math.max(...runs)) - 10, 0), end = start + 36;
  if (start) paragraph.append("… ");
  words.slice(start, end).forEach((textContent, place) => {
    paragraph.append(marks[start + place] ? Object.assign(document.createElement("mark"), { textContent }) : textContent, " ");
  });
  if (end < words.length) paragraph.append("…");
  return paragraph;
}

function search(index) {
  search.index = index;
  addEventListener("DOMContentLoaded", () => {
    const query = new URLSearchParams(location.search).get("q"), results = document.getElementById("search-results");
    if (!query) return;
    document.querySelectorAll("input[name=q]").forEach((input) => (input.value = query));
    const hits = hitsFor(query, index);
    const summary = ["No page has all of these words.", "One page."][hits.length] ?? `${hits.length} pages.`;
    make(results, "p", { className: "search-summary", textContent: summary });
    const list = make(results, "ul", { className: "search" });
    for (const { page, anchor, title, heading, text } of hits) {
      const item = make(list, "li");
      make(item, "a", { href: `${page}#${anchor}`, textContent: title === heading ? title : `${title} › ${heading}` });
      item.append(excerpt(text, query));
    }
  });
}
