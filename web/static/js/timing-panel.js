// The server's time by stage.

import { byId, element } from "./dom.js";

const PARTS_OF_RUN = new Set(["decode", "resize", "masks"]);
/** These depend on the network, and on the replies that the page asks for. */
const LEFT_OUT = new Set(["read", "encode", "others"]);

/** @param {number} duration */
const milliseconds = (duration) => `${duration.toFixed(2)} ms`;

/** @param {import("./types.js").Inspection} inspection */
export function showTiming({ timing }) {
  const stages = Array.from(timing.matchAll(/(\w+);dur=([\d.]+)/g), ([, name, duration]) => ({
    name,
    duration: Number(duration),
    isPart: PARTS_OF_RUN.has(name),
  })).filter(({ name }) => !LEFT_OUT.has(name));
  const total = stages.reduce((sum, { duration, isPart }) => (isPart ? sum : sum + duration), 0);
  const rows = stages.map(({ name, duration, isPart }) => {
    const bar = element("span", { class: "bar" });
    bar.style.width = `${Math.min(duration / total, 1) * 100}%`;
    return element("div", { class: isPart ? "part" : "" }, element("span", {}, name), bar, element("span", { class: "number" }, milliseconds(duration)));
  });
  byId("timing").replaceChildren(...rows);
  byId("timing-facts").textContent = milliseconds(total);
}
