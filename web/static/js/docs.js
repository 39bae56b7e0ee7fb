// Renders the spec that the server gives.

/** @import { Row } from "./schema-view.js" */
/** @import { Server } from "./docs-examples.js" */
/** @import { OptionSchema, Options, Schema } from "./types.js" */
import { lastPlayground } from "./address-bar.js";
import { askServer, example } from "./docs-examples.js";
import { byId, element } from "./dom.js";
import { markdown } from "./markdown.js";
import { lastName, meaningOf, propertyRows, table, typeOf } from "./schema-view.js";
import { root } from "./server.js";

/**
 * @typedef {{$ref?: string, name: string, in: string, required?: boolean, description?: string, schema: Schema}} Parameter
 * @typedef {{$ref?: string, description?: string, content?: Record<string, {schema: Schema, example?: unknown}>, headers?: Record<string, Parameter>}} Body
 *
 * @typedef {object} Described
 * @property {string} operationId
 * @property {string[]} tags
 * @property {string} summary
 * @property {string} [description]
 * @property {Parameter[]} [parameters]
 * @property {unknown[]} [security]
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

/** @param {Body} [body] */
function jsonExample(body) {
  const value = body?.content?.["application/json"]?.example;
  return value ? [element("h4", {}, "A JSON body"), element("pre", {}, JSON.stringify(value, null, 2))] : [];
}

/**
 * @param {Operation} operation
 * @param {Record<string, Parameter>} sharedParameters
 * @param {Server} server
 */
function operationCard(operation, sharedParameters, server) {
  const parameters = (operation.parameters ?? []).map((own) => (own.$ref ? sharedParameters[lastName(own.$ref)] : own));
  const replies = Object.entries(operation.responses).flatMap(([status, reply]) => {
    const name = reply.$ref && lastName(reply.$ref);
    const type = name ? [element("a", { href: `#reply-${name}` }, name)] : [];
    return /** @type {Row[]} */ ([
      [status === "default" ? "any other" : status, type, markdown(reply.description)],
      ...contentRows(reply),
    ]);
  });
  return card(
    operation.operationId,
    route(operation),
    element("div", {}, element("strong", {}, operation.summary), ...markdown(operation.description)),
    example(operation["x-curl"], server, { isOpen: operation.security?.length === 0 }),
    ...titled("Parameters", parameterRows(parameters)),
    ...titled("Body", contentRows(operation.requestBody)),
    ...jsonExample(operation.requestBody),
    ...titled("Replies", replies),
  );
}

/** @param {[string, Body]} entry */
function replyCard([name, reply]) {
  const headers = Object.entries(reply.headers ?? {}).map(([header, details]) => ({ ...details, name: header }));
  return card(`reply-${name}`, [name], ...markdown(reply.description), ...titled("Body", contentRows(reply)), ...titled("Headers", parameterRows(headers)));
}

/** @param {[string, Schema]} entry */
function schemaCard([name, schema]) {
  const type = schema.type === "object" ? [] : [element("p", { class: "hint" }, ...typeOf(schema))];
  return card(`schema-${name}`, [name], ...type, ...markdown(schema.description), ...titled("Fields", propertyRows(schema)));
}

/**
 * @param {[string, Options]} entry
 * @param {Record<string, OptionSchema>} schemas
 */
function profileCard([name, options], schemas) {
  const own = Object.entries(options).filter(([option, value]) => option !== "profile" && option in schemas && String(value) !== String(schemas[option]["x-default"]));
  const values = own.map(([option, value]) => `\`${option}=${value}\``).join(" ") || "Every option has its default.";
  const link = `[Try it in the playground](./?profile=${encodeURIComponent(name)}&sample=image,expression).`;
  return card(`profile-${name}`, [name], ...markdown(`${values}\n\n${options.predictor ? "It has a model server. " : ""}${link}`));
}

/**
 * Adds the guide to the page, and its headings to the contents.
 * @param {string} text
 * @param {Server} server
 */
function addGuide(text, server) {
  const blocks = markdown(text, (code) => example(code, server));
  byId("reference").prepend(element("div", { id: "guide", class: "card stack" }, ...blocks));
  const links = blocks.filter(({ id }) => id).map(({ id, textContent }) => element("a", { href: `#${id}`, class: "plain" }, textContent));
  byId("contents").append(element("h2", {}, "Guide"), ...links);
}

/**
 * Adds cards to the page, and their titles to the contents.
 * @param {{name: string, description?: string}} title
 * @param {HTMLElement[]} cards
 */
function addChapter({ name, description }, cards) {
  byId("reference").append(element("h2", {}, name), ...markdown(description), ...cards);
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
  const server = await askServer();
  addGuide(info.description, server);
  for (const tag of tags) {
    const members = operations.filter((operation) => operation.tags.includes(tag.name));
    addChapter(tag, members.map((operation) => operationCard(operation, components.parameters, server)));
  }
  const description = server.profiles ? "Each with the values in which it differs from the [defaults](#schema-Options)." : "[GET /v1/profiles](#listProfiles) lists them to those who have the key.";
  const profiles = Object.entries(server.profiles ?? {}).map((entry) => profileCard(entry, components.schemas.Options.properties));
  addChapter({ name: "This server's profiles", description }, profiles);
  addChapter({ name: "Replies" }, Object.entries(components.responses).map(replyCard));
  addChapter({ name: "Schemas" }, Object.entries(components.schemas).map(schemaCard));
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

byId("playground", HTMLAnchorElement).href = lastPlayground();
start().catch((error) => byId("reference").append(element("p", { class: "notice bad", role: "alert" }, `The spec did not load: ${error}`)));
