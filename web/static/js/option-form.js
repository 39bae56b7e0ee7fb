// A control for each option in the spec. Only what the user changed is sent.

/** @import { Options, OptionSchema } from "./types.js" */
import { byId, choose, element } from "./dom.js";
import { inline } from "./markdown.js";
import { counted } from "./wording.js";

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

export class OptionForm {
  /** @type {Map<string, Control>} */
  #controls = new Map();
  /** @type {Map<string, string>} */
  #changed = new Map();
  /** @type {Record<string, unknown>} What a dataset sets, as far as the server has said. */
  #ofDataset = {};
  #defaultProfile;
  #profiles;
  #onChange;

  /**
   * @param {Record<string, OptionSchema>} schemas
   * @param {Record<string, Options>} profiles
   * @param {URLSearchParams} saved
   * @param {() => void} onChange
   */
  constructor(schemas, profiles, saved, onChange) {
    const { profile, ...others } = schemas;
    this.#defaultProfile = String(profile["x-default"]);
    this.#profiles = profiles;
    this.#onChange = onChange;
    // The format is chosen beside the download.
    const offered = Object.entries(others).filter(([name]) => name !== "format");
    offered.sort(([, a], [, b]) => a["x-order"] - b["x-order"]);
    const groups = Array.from(Map.groupBy(offered, ([, schema]) => schema["x-group"]), ([title, members]) =>
      element("details", { "data-group": title }, element("summary", {}, title), ...members.map(([name, schema]) => this.#field(name, schema))),
    );
    byId("profile-field").append(this.#field("profile", { ...profile, enum: Object.keys(profiles) }));
    byId("option-groups").append(...groups);
    byId("reset").addEventListener("click", () => this.#reset());

    for (const name of this.#controls.keys()) {
      const value = saved.getAll(name).join().trim();
      if (value) this.#changed.set(name, value);
    }
    this.#render();
    for (const group of groups) group.open = Boolean(group.querySelector(".changed"));
  }

  get query() {
    return Object.fromEntries(this.#changed);
  }

  /** The value of every option. Changed ones are text, as in a query. */
  get inForce() {
    const typed = Array.from(this.#changed, ([name, value]) => [name, this.#controls.get(name)?.type === "checkbox" ? isTrue(value) : value]);
    return /** @type {Options} */ ({ ...this.#inherited, ...Object.fromEntries(typed) });
  }

  /**
   * Changes an option as the user would. A change outlives a change of profile, as it overrides any profile in a request.
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    if (name === "profile") this.#ofDataset = {};
    const isInherited = name !== "profile" && [this.#inherited, this.#profile].every((options) => String(options[name]) === value);
    if (value === "" || isInherited) this.#changed.delete(name);
    else this.#changed.set(name, value);
    this.#render();
    this.#onChange();
  }

  /**
   * Shows the values that the server used for a dataset's record. Without any, those of the profile return.
   * @param {Record<string, unknown>} [used]
   */
  showDataset(used) {
    const unchanged = Object.entries(used ?? {}).filter(([name]) => !this.#changed.has(name));
    this.#ofDataset = used ? { ...this.#ofDataset, ...Object.fromEntries(unchanged) } : {};
    this.#render();
  }

  get #profile() {
    const name = (this.#changed.get("profile") ?? String(this.#ofDataset.profile)).toLowerCase();
    return Object.entries(this.#profiles).find(([own]) => own.toLowerCase() === name)?.[1] ?? this.#profiles[this.#defaultProfile];
  }

  /** @returns {Record<string, unknown>} What each option is while it is left alone. */
  get #inherited() {
    return { ...this.#profile, ...this.#ofDataset };
  }

  #reset() {
    this.#changed = new Map([...this.#changed].filter(([name]) => name === "profile"));
    this.#controls.get("profile")?.focus();
    this.#render();
    this.#onChange();
  }

  #render() {
    const inheritedValues = this.#inherited;
    for (const [name, control] of this.#controls) {
      const inherited = String(inheritedValues[name] ?? "");
      const value = this.#changed.get(name) ?? inherited;
      control.parentElement?.classList.toggle("changed", name !== "profile" && this.#changed.has(name));
      if (control instanceof HTMLSelectElement) choose(control, value);
      else if (control.type === "checkbox") control.checked = isTrue(value);
      else Object.assign(control, { placeholder: inherited }, control !== document.activeElement && { value });
    }
    // The options of the way back to the photo do nothing without a model.
    byId("options").classList.toggle("has-model", Boolean(inheritedValues.predictor));
    const changes = [...this.#changed.keys()].filter((name) => name !== "profile").length;
    byId("reset").hidden = changes === 0;
    byId("reset").textContent = `Undo ${counted(changes, "change")} to the profile`;
  }

  /**
   * @param {string} name
   * @param {OptionSchema} schema
   */
  #field(name, schema) {
    const id = `option-${name}`;
    const description = schema.description ?? "";
    const control = controlFor(schema, { id, "aria-describedby": `${id}-hint` });
    control.addEventListener("input", () => this.set(name, control.type === "checkbox" && "checked" in control ? String(control.checked) : control.value.trim()));
    this.#controls.set(name, control);
    return element(
      "div",
      { class: "field option", "data-field": name, title: description.replaceAll("`", "") },
      element("label", { for: id }, name),
      control,
      element("p", { id: `${id}-hint`, class: "hint" }, ...inline(description)),
    );
  }
}

/** @param {string} value */
const isTrue = (value) => /^(true|1|on)$/i.test(value);

/**
 * Numbers get a text box too: a number box hides what it cannot parse, and the server could not object to it.
 * @param {OptionSchema} schema
 * @param {Record<string, string>} attributes
 * @returns {Control}
 */
function controlFor(schema, attributes) {
  if (schema.enum) return element("select", attributes, ...schema.enum.map((value) => new Option(value)));
  if (schema.type === "boolean") return element("input", { ...attributes, type: "checkbox" });
  const inputmode = schema.type === "integer" && Number(schema.minimum) >= 0 ? "numeric" : "text";
  return element("input", { ...attributes, inputmode, autocomplete: "off", autocapitalize: "off", spellcheck: "false" });
}
