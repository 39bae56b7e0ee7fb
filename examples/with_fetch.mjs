// Usage: node with_fetch.mjs PHOTO EXPRESSION [OPTION=VALUE ...]

import { readFile } from "node:fs/promises";
import { preprocess } from "./refprep.mjs";

const [path, expression, ...settings] = process.argv.slice(2);
const url = process.env.REFPREP_URL ?? "http://localhost:8080";
const options = Object.fromEntries(settings.map((setting) => setting.split("=")));

const photo = new Blob([await readFile(path)]);
const { tensors, meta } = await preprocess(url, photo, expression, { options, key: process.env.REFPREP_API_KEY });

console.log(meta.expressions[0].tokens.join(" "));
for (const [name, { shape, data }] of Object.entries(tensors)) {
  let sum = 0;
  for (const value of data) sum += Number(value);
  console.log(`${name} ${data.constructor.name} [${shape.join(", ")}] mean ${(sum / data.length).toFixed(6)}`);
}
