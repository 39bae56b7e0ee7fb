// Building the page. Strings only ever become text nodes.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page has no such element: ${id}`);
  return /** @type {Kind} */ (found);
}

/**
 * Renders the one piece of Markdown that the spec uses within a paragraph: `code`.
 * @param {string} text
 */
export function withCode(text) {
  return text.split("`").map((piece, i) => (i % 2 ? element("code", {}, piece) : piece));
}

/**
 * One entry of a description list.
 * @param {string} name
 * @param {string} value
 * @param {Record<string, string>} [attributes]
 */
export function term(name, value, attributes) {
  return element("div", attributes, element("dt", {}, name), element("dd", {}, value));
}

/**
 * Makes a button copy an element's text. Browsers offer no clipboard over plain HTTP to another host, so there it selects the text.
 * @param {HTMLElement} button
 * @param {HTMLElement} source
 */
export function copyOnClick(button, source) {
  const label = button.textContent;
  button.ariaLive = "polite";
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      button.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(source);
      button.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (button.textContent = label), 2000);
  });
}
