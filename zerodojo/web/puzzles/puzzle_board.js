import { drag, stepped } from "gestures";

const SHAPES = {
  C: ["circle", "M50 12a38 38 0 1 0 .01 0z"],
  S: ["square", "M16 16h68v68H16z"],
  T: ["triangle", "M50 10l43 76H7z"],
  H: ["hexagon", "M29 14h42l21 36-21 36H29L8 50z"],
  ".": ["unknown shape", "M50 8C60 26 78 40 78 60a28 28 0 0 1-56 0C22 40 40 26 50 8z"],
};
const COLOURS = { r: "red", g: "green", b: "blue", y: "yellow", ".": "unknown colour" };

function inWords(symbol) {
  if (symbol.length === 1) return symbol === "." ? "empty" : symbol;
  if (symbol === "..") return "empty";
  const [shape, colour] = [SHAPES[symbol[0]][0], COLOURS[symbol[1]]];
  return symbol.includes(".") ? `${colour}, ${shape}` : `${colour} ${shape}`;
}

// A figure carries its colour's letter, for those who cannot tell the colours apart.
const Mark = {
  props: { symbol: String },
  computed: {
    outline() {
      return SHAPES[this.symbol[0]][1];
    },
  },
  template: `
    <span v-if="symbol.length === 1" class="digit" aria-hidden="true">{{ symbol === "." ? "" : symbol }}</span>
    <svg v-else-if="symbol !== '..'" viewBox="0 0 100 100" class="figure" aria-hidden="true"
         :data-colour="symbol[1]" :class="{ partial: symbol.includes('.') }">
      <path :d="outline" />
      <text x="50" :y="'T.'.includes(symbol[0]) ? 70 : 60">{{ symbol[1] === "." ? "?" : symbol[1].toUpperCase() }}</text>
    </svg>`,
};

export default {
  components: { Mark },
  props: {
    // Each has `value` and `given`; and may have `conflict`, `current`, `tier`, `share`, `favourite`.
    cells: { type: Array, default: () => [] },
    box: Array,
    symbols: Array,
    editable: Boolean,
  },
  emits: ["enter", "undo"],
  data: () => ({ chosen: 0, typed: ".." }),
  computed: {
    side() {
      return Math.sqrt(this.cells.length);
    },
    figures() {
      return this.symbols[0].length === 2;
    },
    rows() {
      const line = [...Array(this.side).keys()];
      return line.map((row) => line.map((column) => row * this.side + column));
    },
  },
  watch: {
    side() {
      this.chosen = 0;
    },
    chosen() {
      this.typed = "..";
    },
  },
  methods: {
    inWords,
    percent: (share) => `${Math.round(100 * share)}%`,
    isEntry: (cell) => cell.value !== cell.given,
    label(index) {
      const cell = this.cells[index];
      return [
        `r${Math.floor(index / this.side) + 1}c${(index % this.side) + 1}`,
        inWords(cell.value),
        !cell.given.includes(".") && "given",
        cell.conflict && "conflict",
        cell.tier,
        cell.favourite && `the network favours ${inWords(cell.favourite)}`,
        cell.share !== undefined && this.percent(cell.share),
      ]
        .filter(Boolean)
        .join(", ");
    },
    classes(index) {
      const cell = this.cells[index];
      const [row, column] = [Math.floor(index / this.side), index % this.side];
      const { value } = this.cells[this.chosen] ?? {};
      return {
        entry: this.isEntry(cell),
        given: cell.given.replaceAll(".", "") !== "" && !this.isEntry(cell),
        conflict: cell.conflict,
        current: cell.current,
        chosen: this.editable && index === this.chosen,
        twin: this.editable && !this.figures && value !== "." && cell.value === value,
        "box-top": !this.figures && row > 0 && row % this.box[0] === 0,
        "box-left": !this.figures && column > 0 && column % this.box[1] === 0,
      };
    },
    isUsedUp(symbol) {
      const placed = this.cells.filter((cell) => cell.value === symbol).length;
      return placed >= (this.figures ? 1 : this.side);
    },
    enter(symbol, cell = this.chosen, source = null) {
      this.chosen = cell;
      this.$emit("enter", { cell, symbol, source });
    },
    lift(event, symbol, source = null) {
      drag(event, (target) => {
        const cell = target.closest("[data-cell]")?.dataset.cell;
        if (cell !== undefined) this.enter(symbol, Number(cell), source);
        else if (source !== null) this.enter(null, source);
      });
    },
    press(event) {
      const next = stepped(event.key, this.chosen, this.side, this.cells.length);
      const key = event.key.toUpperCase();
      if (next !== undefined) {
        this.chosen = next;
        this.$el.querySelector(`[data-cell="${next}"]`).focus();
      } else if (!this.editable || event.altKey) return;
      else if (event.ctrlKey || event.metaKey) {
        if (key !== "Z") return;
        this.$emit("undo");
      } else if (["BACKSPACE", "DELETE", "0", "."].includes(key)) this.enter(null);
      else if (this.symbols.includes(key)) this.enter(key);
      else if (this.figures && /^[CSTHRGBY]$/.test(key)) this.typeAttribute(key);
      else return;
      event.preventDefault();
    },
    // A figure is typed as its two letters in either order, or as the one that is not given.
    typeAttribute(key) {
      const [shape, colour] = this.typed === ".." ? this.cells[this.chosen].given : this.typed;
      this.typed = key in SHAPES ? key + colour : shape + key.toLowerCase();
      if (this.typed.includes(".")) return;
      this.enter(this.typed);
      this.typed = "..";
    },
  },
  template: `
    <div class="puzzle" :style="{ '--side': side }" @keydown="press">
      <div v-if="!cells.length" class="puzzle-grid waiting"><q-spinner size="3em" /></div>
      <div v-else class="puzzle-grid" :class="{ figures, editable, dense: side > 9 }" role="grid"
           aria-label="Puzzle">
        <div v-for="row in rows" role="row">
          <div v-for="index in row" role="gridcell" class="cell" :class="classes(index)"
               :data-cell="index" :data-tier="cells[index].tier" :aria-label="label(index)"
               :tabindex="index === chosen ? 0 : -1" @focus="chosen = index" @click="chosen = index"
               @pointerdown="editable && figures && isEntry(cells[index]) && lift($event, cells[index].value, index)">
            <Mark v-if="cells[index].favourite" :symbol="cells[index].favourite" class="favourite"
                  :style="{ '--share': cells[index].share }" />
            <Mark v-else :symbol="index === chosen && typed !== '..' ? typed : cells[index].value" />
            <b v-if="cells[index].conflict" class="alarm">!</b>
            <b v-if="cells[index].tier" class="tier" :data-tier="cells[index].tier">{{ cells[index].tier[0] }}</b>
            <small v-if="cells[index].share !== undefined" class="share"
                   :style="{ '--share': cells[index].share }">{{ percent(cells[index].share) }}</small>
          </div>
        </div>
      </div>
      <div v-if="editable" class="pad" :class="{ figures }" role="group" aria-label="Symbols">
        <button v-for="symbol in symbols" :aria-label="inWords(symbol)" :class="{ used: isUsedUp(symbol) }"
                @click="enter(symbol)" @pointerdown="lift($event, symbol)"><Mark :symbol="symbol" /></button>
        <button aria-label="Erase" @click="enter(null)"><q-icon name="backspace" /></button>
      </div>
    </div>`,
};
