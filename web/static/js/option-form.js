// A control for each option in the spec. Only what the user changed is sent.

/** @import { Options, OptionSchema } from "./types.js" */
import { byId, element, withCode } from "./dom.js";

/** @typedef {HTMLInputElement | HTMLSelectElement} Control */

export class OptionForm {
  /** @type {Map<string, Control>} */
  #controls = new Map();
  /** @type {Map<string, string>} */
  #changed = new Map();
  /** @type {Record<string, unknown>} What each option is while it is left alone. */
  #inherited = {};
  #profiles;
  #onChange;

  /**
   * @param {Record<string, OptionSchema>} schemas
   * @param {Record<string, Options>} profiles
   * @param {() => void} onChange
   */
  constructor(schemas, profiles, onChange) {
    this.#profiles = profiles;
    this.#onChange = onChange;
    const { profile, ...others } = schemas;
    // The format is chosen beside the download.
    const sorted = Object.entries(others).filter(([name]) => name !== "format").sort(([, a], [, b]) => a["x-order"] - b["x-order"]);
    const groups = Array.from(Map.groupBy(sorted, ([, schema]) => schema["x-group"]), ([title, members]) =>
      element("details", {}, element("summary", {}, title), ...members.map(([name, schema]) => this.#field(name, schema))),
    );
    groups[0].open = matchMedia("(min-width: 821px)").matches;

    const describe = element("input", { type: "checkbox" });
    describe.addEventListener("change", () => byId("options").classList.toggle("described", describe.checked));
    byId("options").append(
      this.#field("profile", { ...profile, enum: Object.keys(profiles) }),
      ...groups,
      element("label", { class: "describe hint" }, describe, "Describe each option"),
    );
    byId("reset").addEventListener("click", () => {
      this.#controls.get("profile")?.focus();
      this.set("profile", String(this.#inherited.profile));
    });
    this.showInForce(profiles[String(profile["x-default"])]);
  }

  get query() {
    return Object.fromEntries(this.#changed);
  }

  /**
   * Changes an option as the user would. Choosing a profile drops every other change.
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    const profile = this.#profiles[name === "profile" ? value : String(this.#inherited.profile)];
    if (name === "profile") {
      this.#changed = new Map([[name, value]]);
      this.#inherited = { ...profile };
    } else if (value === "" || [this.#inherited, profile].every((options) => String(options[name]) === value)) {
      this.#changed.delete(name);
    } else {
      this.#changed.set(name, value);
    }
    this.#render();
    this.#onChange();
  }

  /**
   * Shows the values that the server used, which a dataset may have set.
   * @param {Options} options
   */
  showInForce(options) {
    for (const [name, value] of Object.entries(options)) {
      if (!this.#changed.has(name)) this.#inherited[name] = value;
    }
    this.#render();
  }

  #render() {
    for (const [name, control] of this.#controls) {
      const inherited = String(this.#inherited[name]);
      const value = this.#changed.get(name) ?? inherited;
      control.parentElement?.classList.toggle("changed", name !== "profile" && this.#changed.has(name));
      if (control instanceof HTMLSelectElement) control.value = value;
      else if (control.type === "checkbox") control.checked = value === "true";
      else Object.assign(control, { placeholder: inherited }, control !== document.activeElement && { value });
    }
    byId("reset").hidden = ![...this.#changed.keys()].some((name) => name !== "profile");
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
      element("p", { id: `${id}-hint`, class: "hint" }, ...withCode(description)),
    );
  }
}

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
