// The queue as a list box. Rows have one height, and only those in view exist.

import { make, one } from "./dom.js";

const [box, rows] = [one("#queue"), one("#rows")];
const ROW_HEIGHT = 32;
const SPARE_ROWS = 8;

export class List {
  #members = [];
  #current = -1;
  #content;

  constructor(content, onClick) {
    this.#content = content;
    box.addEventListener("scroll", () => this.#paint());
    new ResizeObserver(() => this.#paint()).observe(box);
    // Not `click`: a row may be drawn again between the press and the release.
    box.addEventListener("mousedown", (event) => {
      const row = event.target.closest("[role=option]");
      if (!row) return;
      this.#current = row.getAttribute("aria-posinset") - 1;
      onClick(this.#members[this.#current]);
    });
  }

  /** When the cursor moves other than by a click, it stays in the upper part, so that what comes next is in view. */
  show(members, current) {
    const hasMoved = current !== this.#current || members !== this.#members;
    [this.#members, this.#current] = [members, current];
    rows.style.height = `${members.length * ROW_HEIGHT}px`;
    if (hasMoved && current >= 0) {
      const above = Math.floor(box.clientHeight / ROW_HEIGHT / 3);
      const [lowest, highest] = [current - above, current - Math.min(above, 1)].map((row) => row * ROW_HEIGHT);
      box.scrollTop = Math.min(Math.max(box.scrollTop, lowest), highest);
    }
    this.#paint();
  }

  #paint() {
    const first = Math.max(Math.floor(box.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const last = Math.ceil((box.scrollTop + box.clientHeight) / ROW_HEIGHT) + SPARE_ROWS;
    rows.style.paddingTop = `${first * ROW_HEIGHT}px`;
    rows.replaceChildren(
      ...this.#members.slice(first, last).map((member, index) =>
        make(
          "div",
          {
            role: "option",
            id: `row${first + index}`,
            "aria-selected": first + index === this.#current ? "true" : "false",
            "aria-posinset": first + index + 1,
            "aria-setsize": this.#members.length,
          },
          this.#content(member),
        ),
      ),
    );
    if (this.#current >= first && this.#current < last)
      box.setAttribute("aria-activedescendant", `row${this.#current}`);
    else box.removeAttribute("aria-activedescendant");
  }
}
