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
 * @param {string} label
 * @param {() => void} onClick
 */
export function button(label, onClick) {
  const made = element("button", {}, label);
  made.addEventListener("click", () => onClick());
  return made;
}

/**
 * Gives a select a value. One that it does not list, as a link may name, is added, so that it shows what is sent.
 * @param {HTMLSelectElement} select
 * @param {string} value
 */
export function choose(select, value) {
  const listed = [...select.options].find((option) => option.value.toLowerCase() === value.toLowerCase());
  (listed ?? select.appendChild(new Option(value))).selected = true;
}

/** Whether the form lies above the results, and not beside them. */
export const isNarrow = () => matchMedia("(max-width: 820px)").matches;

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
 * @param {HTMLElement} trigger
 * @param {HTMLElement} source
 */
export function copyOnClick(trigger, source) {
  const label = trigger.textContent;
  trigger.ariaLive = "polite";
  trigger.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(source.textContent ?? "");
      trigger.textContent = "Copied";
    } catch {
      getSelection()?.selectAllChildren(source);
      trigger.textContent = "Selected: press Ctrl+C";
    }
    setTimeout(() => (trigger.textContent = label), 2000);
  });
}
