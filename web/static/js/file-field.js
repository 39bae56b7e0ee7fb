// A file input that lists its files, each with a button to remove it.

import { button, byId, element } from "./dom.js";
import { byteSize } from "./wording.js";

export class FileField {
  /** @type {File[]} */
  files = [];
  #input;
  #onChange;

  /**
   * @param {string} name The API's field, and the input's id.
   * @param {() => void} onChange
   */
  constructor(name, onChange) {
    this.name = name;
    this.#onChange = onChange;
    const input = (this.#input = byId(name, HTMLInputElement));
    input.addEventListener("change", () => {
      this.add([...(input.files ?? [])]);
      input.value = ""; // Or choosing the same file again would go unnoticed.
    });
  }

  /** @param {File[]} files */
  add(files) {
    if (files.length > 0) this.set(this.#input.multiple ? [...this.files, ...files] : files.slice(0, 1));
  }

  /** @param {File[]} files */
  set(files) {
    this.files = files;
    byId(`${this.name}-list`).replaceChildren(...files.map((file) => this.#entry(file)));
    this.#onChange();
  }

  /** @param {File} file */
  #entry(file) {
    const remove = button("×", () => {
      this.set(this.files.filter((other) => other !== file));
      this.#input.focus();
    });
    remove.ariaLabel = `Remove ${file.name}`;
    return element("li", {}, element("span", { class: "name", title: file.name }, file.name), element("span", { class: "hint" }, byteSize(file.size)), remove);
  }
}
