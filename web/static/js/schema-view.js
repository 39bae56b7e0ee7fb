// Schemas, as the API page shows them.

/** @import { OptionSchema, Schema } from "./types.js" */
import { element } from "./dom.js";
import { markdown } from "./markdown.js";

/** @typedef {(Node | string)[]} Content */
/** @typedef {[name: string, type: Content, meaning: Content]} Row */

/** @param {string} reference */
export const lastName = (reference) => reference.slice(reference.lastIndexOf("/") + 1);

/** @param {Row[]} rows */
export function table(rows) {
  const cells = rows.map(([name, ...rest]) => [element("th", { scope: "row" }, name), ...rest.map((content) => element("td", {}, ...content))]);
  return element("table", { class: "fields" }, ...cells.map((row) => element("tr", {}, ...row)));
}

/**
 * A schema's type in a few words. Named schemas are links.
 * @param {Schema} schema
 * @returns {Content}
 */
export function typeOf(schema) {
  const { $ref, allOf, items, additionalProperties: values } = schema;
  if ($ref) {
    const name = lastName($ref);
    return [element("a", { href: `#schema-${name}` }, name)];
  }
  const members = allOf ?? schema.oneOf ?? schema.anyOf;
  if (members) return members.flatMap((member, i) => [i === 0 ? "" : allOf ? " and " : " or ", ...typeOf(member)]);
  if (items) return ["list of ", ...typeOf(items)];
  if (typeof values === "object") return ["map of ", ...typeOf(values)];
  return [schema.format === "binary" ? "file" : (schema.type ?? "any")];
}

/**
 * @param {Schema & Partial<OptionSchema>} schema
 * @returns {Content}
 */
export function meaningOf(schema) {
  const fallback = String(schema["x-default"] ?? "");
  const sentences = [
    schema.description,
    schema.enum && `One of \`${schema.enum.join("`, `")}\`.`,
    fallback && `By default, \`${fallback}\`.`,
  ];
  return markdown(sentences.filter(Boolean).join(" "));
}

/**
 * A row for each property, and for those of the unnamed objects within it.
 * @param {Schema} schema
 * @param {string} [prefix]
 * @returns {Row[]}
 */
export function propertyRows(schema, prefix = "") {
  /** @type {[string, Schema & Partial<OptionSchema>][]} */
  const properties = Object.entries(schema.properties ?? {});
  properties.sort(([, a], [, b]) => (a["x-order"] ?? 0) - (b["x-order"] ?? 0));
  const rows = (schema.allOf ?? []).flatMap((member) => propertyRows(member, prefix));
  for (const [name, property] of properties) {
    rows.push([prefix + name, [...typeOf(property), schema.required?.includes(name) ? ", required" : ""], meaningOf(property)]);
    rows.push(...propertyRows(property.items ?? property, `${prefix}${name}${property.items ? "[]" : ""}.`));
  }
  return rows;
}
