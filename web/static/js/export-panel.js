// Downloads the reply, and shows the request as code.

/** @import { Call } from "./types.js" */
import { needsKey, send, withOptions } from "./api.js";
import { byId, copyOnClick, element } from "./dom.js";
import { clearProblem, showProblem } from "./problem.js";
import { SNIPPETS, replyFileName } from "./snippets.js";

export class ExportPanel {
  #language = byId("language", HTMLSelectElement);
  #format = byId("format", HTMLSelectElement);
  /** @type {Call | undefined} */
  #call;
  #lastDownload = "";

  /** @param {string[]} formats */
  constructor(formats) {
    this.#language.append(...Object.keys(SNIPPETS).map((name) => new Option(name)));
    this.#format.append(...formats.map((name) => new Option(name)));
    this.#format.value = "safetensors";
    for (const select of [this.#language, this.#format]) select.addEventListener("input", () => this.show(this.#call));
    copyOnClick(byId("copy"), byId("snippet"));
    byId("download").addEventListener("click", () => this.#download().catch(showProblem));
  }

  /** @param {Call | undefined} call */
  show(call) {
    this.#call = call && withOptions(call, { format: this.#format.value });
    byId("export").hidden = !call;
    if (this.#call) byId("snippet").textContent = SNIPPETS[this.#language.value](this.#call, { needsKey: needsKey() });
  }

  async #download() {
    const call = this.#call;
    if (!call) return;
    const file = await (await send(call)).blob();
    if (call === this.#call) clearProblem();
    URL.revokeObjectURL(this.#lastDownload);
    this.#lastDownload = URL.createObjectURL(file);
    element("a", { href: this.#lastDownload, download: replyFileName(call.query.format) }).click();
  }
}
