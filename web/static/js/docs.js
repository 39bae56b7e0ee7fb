// Renders the spec that the server gives.

/** @import { Row } from "./schema-view.js" */
/** @import { Schema } from "./types.js" */
import { byId, copyOnClick, element } from "./dom.js";
import { lastName, meaningOf, paragraphs, propertyRows, table, typeOf } from "./schema-view.js";
import { root } from "./server.js";
import { shellQuote } from "./shell.js";

/**
 * @typedef {{$ref?: string, name: string, in: string, required?: boolean, description?: string, schema: Schema}} Parameter
 * @typedef {{$ref?: string, description?: string, content?: Record<string, {schema: Schema}>, headers?: Record<string, Parameter>}} Body
 *
 * @typedef {object} Described
 * @property {string} operationId
 * @property {string[]} tags
 * @property {string} summary
 * @property {string} [description]
 * @property {Parameter[]} [parameters]
 * @property {Body} [requestBody]
 * @property {Record<string, Body>} responses
 *
 * @typedef {Described & {"x-curl": string, method: string, path: string}} Operation
 */

/** @param {Operation} operation */
const route = ({ method, path }) => [element("span", { class: `method ${method}` }, method), path];

/**
 * @param {string} title
 * @param {Row[]} rows
 */
const titled = (title, rows) => (rows.length > 0 ? [element("h4", {}, title), table(rows)] : []);

/**
 * @param {string} id
 * @param {(Node | string)[]} title
 * @param {Node[]} content
 */
const card = (id, title, ...content) => element("article", { id, class: "card stack" }, element("h3", {}, ...title), ...content);

/** @param {Parameter[]} parameters */
function parameterRows(parameters) {
  return parameters.map(({ name, in: place, required, description, schema }) => /** @type {Row} */ ([
    name,
    [...typeOf(schema), place ? `, in the ${place}` : "", required ? ", required" : ""],
    meaningOf({ ...schema, description }),
  ]));
}

/** @param {Body} [body] */
function contentRows(body) {
  return Object.entries(body?.content ?? {}).flatMap(([type, { schema }]) => /** @type {Row[]} */ ([
    [type, typeOf(schema), meaningOf(schema)],
    ...propertyRows(schema, "↳ "),
  ]));
}

/**
 * The spec's example, addressed to this server.
 * @param {string} command
 */
function example(command) {
  const code = element("pre", {}, command.replace(/'?localhost:8080\/([^\s']*)'?/g, (_, path) => shellQuote(root.href + path)));
  const copy = element("button", {}, "Copy");
  copyOnClick(copy, code);
  return element("div", { class: "example" }, code, copy);
}

/**
 * @param {Operation} operation
 * @param {Record<string, Parameter>} sharedParameters
 */
function operationCard(operation, sharedParameters) {
  const parameters = (operation.parameters ?? []).map((own) => (own.$ref ? sharedParameters[lastName(own.$ref)] : own));
  const replies = Object.entries(operation.responses).flatMap(([status, reply]) => {
    const name = reply.$ref && lastName(reply.$ref);
    const type = name ? [element("a", { href: `#reply-${name}` }, name)] : [];
    return /** @type {Row[]} */ ([
      [status === "default" ? "any other" : status, type, paragraphs(reply.description)],
      ...contentRows(reply),
    ]);
  });
  return card(
    operation.operationId,
    route(operation),
    element("div", {}, element("strong", {}, operation.summary), ...paragraphs(operation.description)),
    example(operation["x-curl"]),
    ...titled("Parameters", parameterRows(parameters)),
    ...titled("Body", contentRows(operation.requestBody)),
    ...titled("Replies", replies),
  );
}

/** @param {[string, Body]} entry */
function replyCard([name, reply]) {
  const headers = Object.entries(reply.headers ?? {}).map(([header, details]) => ({ ...details, name: header }));
  return card(`reply-${name}`, [name], ...paragraphs(reply.description), ...titled("Body", contentRows(reply)), ...titled("Headers", parameterRows(headers)));
}

/** @param {[string, Schema]} entry */
function schemaCard([name, schema]) {
  const type = schema.type === "object" ? [] : [element("p", { class: "hint" }, ...typeOf(schema))];
  return card(`schema-${name}`, [name], ...type, ...paragraphs(schema.description), ...titled("Fields", propertyRows(schema)));
}

/**
 * Adds cards to the page, and their titles to the contents.
 * @param {{name: string, description?: string}} title
 * @param {HTMLElement[]} cards
 */
function addChapter({ name, description }, cards) {
  byId("reference").append(element("h2", {}, name), ...paragraphs(description), ...cards);
  const links = cards.map(({ id, firstChild }) => element("a", { href: `#${id}` }, ...(firstChild?.cloneNode(true).childNodes ?? [])));
  byId("contents").append(element("h2", {}, name), ...links);
}

async function start() {
  const { info, tags, paths, components } = await (await fetch(new URL("openapi.json", root))).json();
  /** @type {Operation[]} */
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({ ...operation, method, path })),
  );
  // The JSON lists routes by name; the YAML has them in reading order.
  const yaml = await (await fetch(new URL("openapi.yaml", root))).text();
  operations.sort((a, b) => yaml.indexOf(`${a.path}:`) - yaml.indexOf(`${b.path}:`));
  const key = `A key goes in the header \`Authorization: Bearer KEY\`. ${components.securitySchemes.bearer.description}`;
  byId("reference").prepend(element("div", {}, ...paragraphs(`${info.description}\n\n${key}`)));
  for (const tag of tags) {
    const members = operations.filter((operation) => operation.tags.includes(tag.name));
    addChapter(tag, members.map((operation) => operationCard(operation, components.parameters)));
  }
  addChapter({ name: "Replies" }, Object.entries(components.responses).map(replyCard));
  addChapter({ name: "Schemas" }, Object.entries(components.schemas).map(schemaCard));
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

start().catch((error) => byId("reference").append(element("p", { class: "notice bad" }, `The spec did not load: ${error}`)));
