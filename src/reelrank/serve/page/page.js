// Text from the data only ever goes into textContent, so it stays text.
import { ask, latestOnly } from "./api.js";

const LENGTH = 20;
const WORDS = { like: "Liked", dislike: "Disliked", seen: "Seen" };
const $ = (id) => document.getElementById(id);
const marks = new Map(); // by movie id: { movie, mark }
let brought = null; // an export's name, ratings and exclude
let novelty = null;
let scaleTop = null;

const nameOf = (movie) => movie.title ?? `Movie ${movie.movie_id}`;

function say(id, text, isFault = false) {
  $(id).textContent = text;
  $(id).classList.toggle("fault", isFault);
}

function row(template, title, onClick) {
  const item = $(template).content.firstElementChild.cloneNode(true);
  item.querySelector(".title").textContent = title;
  for (const button of item.querySelectorAll("button")) {
    button.setAttribute("aria-label", `${button.textContent}: ${title}`);
    button.addEventListener("click", () => onClick(button.dataset.mark));
  }
  return item;
}

// The list

function wish() {
  const marked = (mark) => [...marks].filter(([, one]) => one.mark === mark).map(([id]) => id);
  const named = (mark) => marked(mark).map((id) => `id:${id}`);
  const { genre, tag, from, to } = Object.fromEntries(new FormData($("filters")));
  return {
    like: named("like"),
    dislike: named("dislike"),
    ratings: brought?.ratings ?? [],
    exclude: [...marked("seen"), ...(brought?.exclude ?? [])],
    genre: genre || null,
    tag: tag.trim() || null,
    year: from || to ? `${from}-${to}` : null,
    novelty,
    n: LENGTH,
  };
}

function entry(movie, place) {
  const item = row("entry", nameOf(movie), async (mark) => {
    await setMark(movie, mark);
    const next = $("list").children[place]?.querySelector(`[data-mark=${mark}]`);
    (next ?? $("heading")).focus({ preventScroll: true });
  });
  const predicted = movie.predicted_rating?.toFixed(1);
  const facts = [movie.genres?.replaceAll("|", ", "), predicted && `predicted ${predicted} of ${scaleTop}`];
  item.querySelector(".reason").textContent = movie.reason;
  item.querySelector(".facts").textContent = facts.filter(Boolean).join(" · ");
  return item;
}

function showList(movies) {
  $("list").replaceChildren(...movies.map(entry));
  $("list").setAttribute("aria-busy", false);
}

const refresh = latestOnly(
  async (signal) => {
    $("list").setAttribute("aria-busy", true);
    const headers = { "Content-Type": "application/json" };
    const { body, notices } = await ask("recommend", { method: "POST", headers, body: JSON.stringify(wish()), signal });
    showList(body);
    say("status", notices.join(" ") || (body.length ? `${body.length} movies.` : "No unseen movie is left."));
  },
  (error) => {
    showList([]);
    say("status", error.message, true);
  },
);

// Marks

function setMark(movie, mark) {
  if (mark) marks.set(movie.movie_id, { movie, mark });
  else marks.delete(movie.movie_id);
  return showMarks();
}

function showMarks() {
  const removable = (title, remove) => row("mark", title, () => ($("search").focus(), remove()));
  const items = [...marks.values()].map(({ movie, mark }) => {
    const item = removable(`${WORDS[mark]} ${nameOf(movie)}`, () => setMark(movie, null));
    item.className = mark;
    return item;
  });
  if (brought) items.unshift(removable(`${brought.ratings.length} ratings from ${brought.name}`, () => setExport(null)));
  $("marks").replaceChildren(...items);
  return refresh();
}

// Search

let searching; // settles when the matches are those of what has been typed
const search = latestOnly(
  async (signal) => {
    const q = $("search").value.trim();
    const movies = q ? (await ask(`search?${new URLSearchParams({ q, n: 6 })}`, { signal })).body : [];
    const choose = (movie, mark) => {
      $("search").value = "";
      $("search").focus();
      searching = search();
      setMark(movie, mark);
    };
    $("matches").replaceChildren(...movies.map((movie) => row("match", nameOf(movie), (mark) => choose(movie, mark))));
    say("search-status", q && !movies.length ? `No title matches. ${$("search").dataset.extent}` : "");
  },
  (error) => say("search-status", error.message, true),
);

$("search").addEventListener("input", () => (searching = search()));
$("search").addEventListener("keydown", async (event) => {
  if (event.isComposing || !["Enter", "ArrowDown"].includes(event.key)) return;
  event.preventDefault();
  await searching;
  const button = $("matches").querySelector(`[data-mark=${event.shiftKey ? "dislike" : "like"}]`);
  if (event.key === "Enter") button?.click();
  else button?.focus();
});
$("matches").addEventListener("keydown", (event) => {
  const side = { ArrowDown: "nextElementSibling", ArrowUp: "previousElementSibling", Escape: "none" }[event.key];
  if (!side) return;
  event.preventDefault();
  const next = event.target.closest("li")[side]?.querySelector(`[data-mark=${event.target.dataset.mark}]`);
  (next ?? $("search")).focus();
});

// An export

function setExport(found) {
  const line = ({ line, title, reason }) =>
    Object.assign(document.createElement("li"), { textContent: `Line ${line}, ${title}: ${reason}` });
  brought = found;
  $("unmatched").replaceChildren(...(found?.unmatched ?? []).map(line));
  $("unmatched").hidden = !found?.unmatched.length;
  const counts = found && `Matched ${found.ratings.length} ratings, and left out ${found.unmatched.length} rows.`;
  say("export-status", found ? [counts, ...found.notices].join(" ") : "");
  showMarks();
}

const upload = latestOnly(
  async (signal, file) => {
    $("export-box").open = true;
    say("export-status", `Reading ${file.name}…`);
    const { body } = await ask(`import?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file, signal });
    setExport({ ...body, name: file.name });
  },
  (error) => say("export-status", error.message, true),
);

$("export").addEventListener("change", ({ target }) => {
  if (target.files.length) upload(target.files[0]);
  target.value = ""; // so that the same file can be chosen again
});
for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", kind === "dragover");
    if (kind === "drop") upload(event.dataTransfer.files[0]);
  });
}

// Filters and novelty

function setNovelty(value) {
  novelty = value;
  $("novelty").value = value ?? 0;
  $("automatic").setAttribute("aria-pressed", value === null);
  refresh();
}

$("filters").addEventListener("change", refresh);
$("novelty").addEventListener("input", ({ target }) => setNovelty(target.valueAsNumber));
$("automatic").addEventListener("click", () => setNovelty(null));

async function start() {
  const [{ body: about }, { body: choices }] = await Promise.all([ask("health"), ask("choices")]);
  const label = about.synthetic ? " SYNTHETIC DATA: made-up ratings, which say nothing about real viewers." : "";
  say("about", `${about.strategy}, fitted on ${about.ratings.toLocaleString("en")} ratings of ${about.data_name}.${label}`);
  const { genre, from, to } = $("filters").elements;
  genre.append(...choices.genres.map((name) => new Option(name, name)));
  [from.placeholder, to.placeholder] = choices.years.map((year) => year ?? "");
  $("search").dataset.extent = to.placeholder && `The catalogue ends in ${to.placeholder}.`;
  $("genre-field").hidden = !choices.genres.length;
  $("tag-field").hidden = !choices.has_tags;
  $("novelty-field").hidden = !choices.has_novelty;
  $("filter-box").open = $("export-box").open = matchMedia("(min-width: 50rem)").matches;
  scaleTop = choices.scale[1];
  refresh();
}

start().catch((error) => say("status", error.message, true));
