// Downloads the reply, and shows the request as code.

/** @import { Call, Query } from "./types.js" */
import { needsKey, send, withOptions } from "./api.js";
import { byId, copyOnClick, element } from "./dom.js";
import { LENGTH_HEADER, SNIPPETS, replyFileName } from "./snippets.js";
import { byteSize, listed, messageOf } from "./wording.js";

const USUAL_FORMAT = "safetensors";

export class ExportPanel {
  #language = byId("language", HTMLSelectElement);
  #format = byId("format", HTMLSelectElement);
  #button = byId("download");
  /** @type {Call | undefined} */
  #call;
  #downloading = new AbortController();
  #lastDownload = "";

  /**
   * @param {string[]} formats
   * @param {URLSearchParams} saved
   * @param {() => void} onFormat
   */
  constructor(formats, saved, onFormat) {
    this.#language.append(...Object.keys(SNIPPETS).map((name) => new Option(name)));
    this.#format.append(...formats.map((name) => new Option(name)));
    this.#format.value = formats.find((name) => name === saved.get("format")) ?? USUAL_FORMAT;
    this.#language.addEventListener("input", () => this.showCode());
    this.#format.addEventListener("input", onFormat);
    copyOnClick(byId("copy"), byId("snippet"));
    this.#button.addEventListener("click", ({ detail: clicks }) => {
      if (clicks <= 1 && this.#button.ariaDisabled !== "true") this.#download();
    });
  }

  get format() {
    return this.#format.value;
  }

  /** @returns {Query} */
  get state() {
    return { format: this.format === USUAL_FORMAT ? "" : this.format };
  }

  /** @param {Call | undefined} call */
  offer(call) {
    this.#call = call && withOptions(call, { format: this.format });
    this.#downloading.abort();
    this.#say("");
    this.showCode();
  }

  showCode() {
    if (this.#call) byId("snippet").textContent = SNIPPETS[this.#language.value](this.#call, { needsKey: needsKey() });
  }

  async #download() {
    if (!this.#call) return;
    const { signal } = (this.#downloading = new AbortController());
    const name = replyFileName(this.format);
    this.#say("Downloading…", "busy");
    try {
      const reply = await send(this.#call, signal);
      const [file, length] = [await reply.blob(), reply.headers.get(LENGTH_HEADER)];
      URL.revokeObjectURL(this.#lastDownload);
      this.#lastDownload = URL.createObjectURL(file);
      element("a", { href: this.#lastDownload, download: name }).click();
      this.#say(listed(`Saved ${name}`, byteSize(file.size), length !== null && `send it to the model server with ${LENGTH_HEADER}: ${length}`));
    } catch (error) {
      if (!signal.aborted) this.#say(`Nothing was saved. ${messageOf(error)}`, "error");
    }
    this.showCode(); // The server may have asked for its key.
  }

  /**
   * @param {string} message
   * @param {"hint" | "busy" | "error"} [kind]
   */
  #say(message, kind = "hint") {
    Object.assign(byId("saved"), { textContent: message, className: kind === "error" ? "error" : "hint" });
    this.#button.ariaDisabled = String(kind === "busy");
  }
}
