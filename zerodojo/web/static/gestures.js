// What the boards share: dragging, keys, and labels for screen readers.
// Pointer events come from fingers too; HTML's own drag and drop needs a mouse.
const LEAST_PIXELS = 6;

/** Call on pointerdown. `drop` gets the element under the pointer. With no movement it stays a click. */
export function drag(start, drop) {
  if (start.button !== 0) return;
  const source = start.currentTarget;
  const box = source.getBoundingClientRect();
  const listening = new AbortController();
  let ghost = null;

  function move(event) {
    const [x, y] = [event.clientX - start.clientX, event.clientY - start.clientY];
    if (!ghost && Math.hypot(x, y) < LEAST_PIXELS) return;
    if (!ghost) {
      ghost = document.body.appendChild(source.cloneNode(true));
      ghost.classList.add("ghost");
      const { left, top, width, height } = box;
      for (const [name, pixels] of Object.entries({ left, top, width, height })) {
        ghost.style[name] = `${pixels}px`;
      }
      ghost.style.fontSize = getComputedStyle(source).fontSize;
      source.style.opacity = 0.3;
    }
    ghost.style.translate = `${x}px ${y}px`;
  }

  function end(event) {
    listening.abort();
    if (!ghost) return;
    ghost.remove();
    source.style.opacity = "";
    // The click that a browser sends after the release is no click of the player's.
    const swallow = (click) => click.stopPropagation();
    addEventListener("click", swallow, true);
    setTimeout(() => removeEventListener("click", swallow, true));
    const target = document.elementFromPoint(event.clientX, event.clientY);
    if (event.type === "pointerup" && target) drop(target);
  }

  const { signal } = listening;
  addEventListener("pointermove", move, { signal });
  addEventListener("pointerup", end, { signal });
  addEventListener("pointercancel", end, { signal });
}

/** The index that an arrow key leads to in a grid, or undefined for any other key. */
export function stepped(key, index, columns, count) {
  const column = index % columns;
  return {
    ArrowLeft: column > 0 ? index - 1 : index,
    ArrowRight: column < columns - 1 ? index + 1 : index,
    ArrowUp: index >= columns ? index - columns : index,
    ArrowDown: index + columns < count ? index + columns : index,
  }[key];
}

export const isUndo = (event) => (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";

/** Keys for a study's board, which has `columns`, `cells` and `choose(index)`.
 * While the cursor is out, the left and right arrows move it. Otherwise they step through the game. */
export const cursor = {
  data: () => ({ chosen: null, aimed: null, hasCursor: false }),
  computed: {
    focusable() {
      const middle = Math.floor(this.rows.length / 2) * this.columns + Math.floor(this.columns / 2);
      return this.chosen !== null && this.chosen < this.cells.length ? this.chosen : middle;
    },
  },
  methods: {
    enter(event, index) {
      this.chosen = index;
      this.hasCursor = event.target.matches(":focus-visible");
    },
    press(event) {
      const next = stepped(event.key, this.focusable, this.columns, this.cells.length);
      if (isUndo(event)) this.$emit("undo");
      else if (event.ctrlKey || event.metaKey || event.altKey) return;
      else if (next !== undefined) {
        const isSideways = ["ArrowLeft", "ArrowRight"].includes(event.key);
        if (event.shiftKey || (isSideways && !this.hasCursor && !this.editing)) return;
        this.$el.querySelector(`[data-cell="${next}"]`).focus();
        [this.aimed, this.hasCursor] = [next, true];
      } else if (event.key === "Escape") [this.aimed, this.hasCursor] = [null, false];
      else if (["Enter", " "].includes(event.key)) this.choose(this.focusable);
      else if (this.falls && /^[1-7]$/.test(event.key)) this.$emit("move", event.key);
      else return;
      event.preventDefault();
    },
  },
};

/** A label from those of its parts that apply. */
export const spoken = (...parts) => parts.filter(Boolean).join(", ");
