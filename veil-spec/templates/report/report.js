// @ts-check
// Filters, links and the theme. The page reads the same without this.
(() => {
  /** @param {string} selector @param {ParentNode} within @returns {HTMLElement[]} */
  const all = (selector, within = document) => /** @type {HTMLElement[]} */ (Array.from(within.querySelectorAll(selector)));
  /** @param {string} id */
  const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

  const root = document.documentElement;
  const specs = /** @type {HTMLDetailsElement[]} */ (all(".spec"));
  const toggles = /** @type {HTMLButtonElement[]} */ (all("[data-filter]"));
  const search = /** @type {HTMLInputElement} */ (byId("search"));
  /** @type {Map<HTMLElement, string>} */
  const searchable = new Map();

  /** The spec's own words, without the labels that every spec has. @param {HTMLElement} spec */
  function textOf(spec) {
    if (!searchable.has(spec)) {
      const parts = all(".title, .body > p, h3, .checks > li, .text", spec).map((part) => part.textContent);
      searchable.set(spec, [spec.dataset.id, ...parts].join(" ").toLowerCase());
    }
    return searchable.get(spec) ?? "";
  }

  /** A spec must match every word, and one pressed button of each kind. */
  function filter() {
    /** @type {Map<string, string[]>} */
    const wanted = new Map();
    for (const toggle of toggles.filter((toggle) => toggle.ariaPressed === "true")) {
      const kind = toggle.dataset.filter ?? "";
      wanted.set(kind, [...(wanted.get(kind) ?? []), toggle.value]);
    }
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    for (const spec of specs) {
      const fits = [...wanted].every(([kind, values]) => values.includes(spec.dataset[kind] ?? ""));
      spec.hidden = !(fits && words.every((word) => textOf(spec).includes(word)));
    }
    for (const group of all(".specs")) group.hidden = !group.querySelector(".spec:not([hidden])");
    const shown = specs.filter((spec) => !spec.hidden).length;
    const isFiltered = wanted.size + words.length > 0;
    byId("shown").textContent = isFiltered ? `${shown} of ${specs.length} shown` : "";
    byId("clear").hidden = !isFiltered;
    byId("nothing").hidden = shown > 0;
  }

  function clear() {
    search.value = "";
    for (const toggle of toggles) toggle.ariaPressed = "false";
    filter();
  }

  /** @param {string} hash */
  function reveal(hash) {
    const spec = specs.find((spec) => `#${spec.id}` === hash);
    if (!spec) return;
    if (spec.hidden) clear();
    spec.open = true;
    spec.scrollIntoView();
  }

  /** Where the clipboard is out of reach, the text is left selected. @param {HTMLElement} button */
  async function copy(button) {
    const [code] = all("code", button.parentElement ?? button);
    getSelection()?.selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(code.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }

  for (const toggle of toggles) {
    toggle.onclick = () => {
      toggle.ariaPressed = String(toggle.ariaPressed !== "true");
      filter();
    };
  }
  for (const button of all(".copy")) button.onclick = () => copy(button);
  for (const link of all(".changes a")) link.onclick = () => reveal(link.getAttribute("href") ?? "");
  search.oninput = filter;
  byId("clear").onclick = clear;
  byId("open-all").onclick = () => {
    for (const spec of specs) spec.open ||= !spec.hidden;
  };
  byId("close-all").onclick = () => {
    for (const spec of specs) spec.open = false;
  };
  byId("theme").onclick = () => {
    const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    root.dataset.theme = now === "dark" ? "light" : "dark";
  };
  addEventListener("hashchange", () => reveal(location.hash));
  addEventListener("keydown", (event) => {
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  root.classList.add("has-script");
  filter();
  reveal(location.hash);
})();
