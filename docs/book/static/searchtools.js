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

const typed = (text) => (text.match(WORD) ?? []).filter((word) => !stopwords.has(word.toLowerCase()));
const wordsOf = (text) => typed(text).map(stem);
const spaced = (text) => ` ${wordsOf(text).join("  ")} `;
const count = (text, part) => text.split(part).length - 1;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

// Each run of neighbouring words, written as one, with its length. So "look-ahead" gives "lookahead" too.
const runsOf = (words) => words.flatMap((_, from) => words.slice(from).map((_, more) => [words.slice(from, from + more + 1).join(""), more + 1]));

// Every page, by its best section. A rare word counts for more, and so does having more of the words.
function scoredPages(query, sections) {
  for (const section of sections) section.words ??= [section.heading, section.text, section.code].map(spaced);
  const having = (part) => sections.filter(({ words }) => words.some((field) => field.includes(part))).length;
  const weight = ({ words: [heading, text, code] }, part) =>
    3 * heading.includes(part) + Math.log1p(count(text, part)) + 0.3 * code.includes(part);

  const words = wordsOf(query);
  const parts = words.map((word) => (having(` ${word} `) ? ` ${word} ` : ` ${word}`)); // or a word's start
  const rarity = parts.map((part) => Math.log1p(sections.length / (1 + having(part))));
  const phrases = [parts.join(""), ` ${words.join("")} `];
  const score = (section) => {
    const weights = parts.map((part) => weight(section, part));
    const separate = sum(weights.map((each, n) => each * rarity[n])) * (weights.filter(Boolean).length / parts.length);
    const together = Math.max(...phrases.map((phrase) => weight(section, phrase))) * sum(rarity);
    return (separate + 3 * together) / sum(rarity) / (section.heading === "Exercises" ? 10 : 1); // they use a term, and don't explain it
  };

  return [...new Set(sections.map((section) => section.page))].map((page) => {
    const own = sections.filter((section) => section.page === page);
    const [best, ...rest] = own.map((section) => ({ ...section, score: score(section) })).sort((a, b) => b.score - a.score);
    const has = (part) => own.some((section) => weight(section, part));
    return {
      ...best,
      title: own[0].heading,
      score: best.score + Math.log1p(score(own[0]) + sum(rest.map((section) => section.score))),
      lacks: has(phrases[1]) ? [] : typed(query).filter((_, n) => !has(parts[n])),
    };
  });
}

// The glossary's entries for a term that is at least half of the query, as in "greedy algorithm". The longest is first.
function entriesFor(query, glossary) {
  const words = wordsOf(query), lengths = new Map(runsOf(words));
  const share = ({ terms }) => Math.max(...terms.map((term) => lengths.get(wordsOf(term).join("")) ?? 0)) / words.length;
  return glossary.filter((entry) => share(entry) >= 0.5).sort((a, b) => share(b) - share(a));
}

// The pages that explain a term of the query, and then those that have any of its words, best first.
function hitsFor(query, { sections, glossary }) {
  if (!wordsOf(query).length) return [];
  const pages = scoredPages(query, sections).sort((a, b) => b.score - a.score);
  const defined = entriesFor(query, glossary).map(({ terms, meaning, address }) => {
    const linked = sections.find(({ page, anchor }) => [page, `${page}#${anchor}`].includes(address));
    const { title } = pages.find(({ page }) => page === linked.page);
    return { ...linked, title, text: `${terms.join(", ")}: ${meaning}`, lacks: [] };
  });
  const hits = [...defined, ...pages.filter((page) => page.score)];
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
    const summary = ["No page has any of these words.", "One page."][hits.length] ?? `${hits.length} pages.`;
    make(results, "p", { className: "search-summary", textContent: summary });
    const list = make(results, "ul", { className: "search" });
    for (const { page, anchor, title, heading, text, lacks } of hits) {
      const item = make(list, "li");
      make(item, "a", { href: `${page}#${anchor}`, textContent: title === heading ? title : `${title} › ${heading}` });
      item.append(excerpt(text, query));
      if (lacks.length) make(item, "p", { className: "aside", textContent: `Not on this page: ${lacks.join(", ")}` });
    }
  });
}
