// Rank the book's passages for a query, in place of Sphinx's search. hmmlit_search.py writes
// BOOK_PAGES; Sphinx gives the stemmer, the stop words and the frame around the results.
(() => {
  const EXCERPT = 220; // characters
  const WORD = /(?:\p{L}\.){2,}|[\p{L}\p{N}]+/gu; // "i.i.d." is one word
  // What a result's name has to do with the query. Mentions add less than 10 to any of these.
  const RANK = {
    code: 90, // an API entry, for a query such as baum_welch
    subject: 80, // a chapter's title, up to its colon
    inSubject: 70,
    term: 60, // of the glossary
    inTitle: 50,
    name: 35, // an API entry, for a plain word
    inHeading: 20,
    inName: 10,
    topLevel: 5, // added for hmmlit.fit, and not for hmmlit.chains.fit
  };

  const stemmer = new Stemmer();
  const known = new Map();
  function stem(word) {
    const plain = word.toLowerCase().replaceAll(".", "").replace(/iz(?=e|ation|ing)/, "is");
    if (!known.has(plain)) known.set(plain, stopwords.includes(plain) ? "" : stemmer.stemWord(plain));
    return known.get(plain);
  }
  const stems = (text) => (text.match(WORD) ?? []).map(stem).filter(Boolean);

  // A half-typed word matches, and so do "stationary" and "stationarity", whose stems differ.
  const matches = (word, wanted) =>
    word === wanted ||
    (wanted.length > 3 && word.startsWith(wanted)) ||
    (word.length > 5 && wanted.length === word.length + 1 && wanted.startsWith(word));
  const count = (words, wanted) => words.filter((word) => matches(word, wanted)).length;
  const holds = (text, wanted) => wanted.every((word) => count(stems(text), word));
  const equals = (text, wanted) => holds(text, wanted) && stems(text).length === wanted.length;

  function rank(page, { kind, anchor, heading }, query, wanted) {
    if (kind === "api") {
      const name = query.replace(/^(hl|hmmlit)?\.|\(.*/g, "");
      const topLevel = heading.split(".").length === 2 ? RANK.topLevel : 0;
      if (heading.toLowerCase().endsWith(`.${name.toLowerCase()}`)) {
        const looksLikeCode = /[_.(]|[a-z][A-Z]|[A-Z]{2}[a-z]/.test(query);
        return (looksLikeCode ? RANK.code : RANK.name) + topLevel;
      }
      return holds(heading.split(".").at(-1), wanted) ? RANK.inName + topLevel : 0;
    }
    if (kind === "claim") return anchor === query.toLowerCase() ? RANK.subject : 0;
    if (kind === "term" && heading.split(", ").some((term) => equals(term, wanted))) return RANK.term;
    if (anchor) return holds(heading, wanted) ? RANK.inHeading : 0;
    const subject = page.title.split(":")[0];
    if (equals(subject, wanted)) return RANK.subject;
    if (subject !== page.title && holds(subject, wanted)) return RANK.inSubject;
    return holds(page.title, wanted) ? RANK.inTitle : 0;
  }

  function mentions({ heading, prose, code }, wanted) {
    const [said, coded] = [stems(`${heading} ${prose}`), stems(code)];
    const phrases = said.filter((_, at) => wanted.every((word, k) => matches(said[at + k] ?? "", word)));
    return phrases.length + Math.min(...wanted.map((word) => count(said, word) + count(coded, word) / 4));
  }

  // A page is listed once, at its best section. Each term, claim and API entry is a result itself.
  function search(query, wanted) {
    const results = BOOK_PAGES.flatMap((page) => {
      const scored = page.passages.map((passage) => ({
        page,
        passage,
        rank: rank(page, passage, query, wanted),
        mentions: mentions(passage, wanted),
      }));
      const found = scored.filter((result) => result.rank || result.mentions);
      const sections = found.filter(({ passage }) => passage.kind === "section");
      const [best] = sections.sort((a, b) => b.rank - a.rank || b.mentions - a.mentions);
      if (best) best.mentions = sections.reduce((sum, section) => sum + section.mentions, 0);
      return found.filter((result) => result === best || result.passage.kind !== "section");
    });
    const score = ({ rank, mentions }) => rank + (9 * mentions) / (mentions + 9);
    return results.sort((a, b) => score(b) - score(a));
  }

  function element(name, className, ...children) {
    const node = document.createElement(name);
    node.className = className;
    node.append(...children);
    return node;
  }

  // What was found by its name is quoted from its start, and the rest where the words occur.
  function excerpt({ prose, code }, wanted, byName) {
    const hits = (text) =>
      [...text.matchAll(WORD)].filter(([word]) => wanted.some((w) => matches(stem(word), w)));
    const line = byName || hits(prose).length ? null : code.split("\n").find((line) => hits(line).length);
    const text = line?.trim() ?? prose;
    // Start a little before the first place that has every word, or else any.
    const places = byName ? [] : hits(text).map(({ index }) => index);
    const at = places.find((at) => holds(text.slice(at, at + EXCERPT / 2), wanted)) ?? places[0] ?? 0;
    const start = at > EXCERPT / 2 ? text.lastIndexOf(" ", at - EXCERPT / 4) + 1 : 0;
    const end = text.indexOf(" ", start + EXCERPT);
    const shown = `${start ? "… " : ""}${end < 0 ? text.slice(start) : `${text.slice(start, end)} …`}`;
    let done = 0;
    const parts = hits(shown).flatMap(({ 0: word, index }) => {
      const before = shown.slice(done, index);
      done = index + word.length;
      return [before, element("span", "highlighted", word)];
    });
    parts.push(shown.slice(done));
    return element("p", "context", ...(line ? [element("code", "", ...parts)] : parts));
  }

  function item({ page, passage, rank }, wanted) {
    const link = element("a", "", passage.heading);
    link.href = page.url + (passage.anchor && `#${passage.anchor}`);
    const place = passage.anchor ? [element("div", "search-place", page.title)] : [];
    return element("li", "", link, ...place, excerpt(passage, wanted, rank > 0));
  }

  Search.query = (query) => {
    const wanted = stems(query.replace(/^\s*hl\./, ""));
    const results = wanted.length ? search(query.trim(), wanted) : [];
    Search.stopPulse();
    Search.title.textContent = "Results";
    Search.output.append(...results.map((result) => item(result, wanted)));
    Search.status.textContent = results.length
      ? `${results.length} ${results.length === 1 ? "result" : "results"}.`
      : "Nothing was found. Try fewer words, or the glossary.";
  };
})();
