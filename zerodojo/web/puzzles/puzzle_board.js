import { drag, isUndo, spoken, stepped } from "gestures";

const BLANKS = [" ", "0", "."];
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
const Glyph = {
  props: { symbol: String },
  setup: () => ({ SHAPES }),
  template: `
    <span v-if="symbol.length === 1" class="digit" aria-hidden="true">{{ symbol === "." ? "" : symbol }}</span>
    <svg v-else-if="symbol !== '..'" viewBox="0 0 100 100" class="figure" aria-hidden="true"
         :data-colour="symbol[1]" :class="{ partial: symbol.includes('.') }">
      <path :d="SHAPES[symbol[0]][1]" />
      <text x="50" :y="'T.'.includes(symbol[0]) ? 70 : 60">{{ symbol[1] === "." ? "?" : symbol[1].toUpperCase() }}</text>
    </svg>`,
};

export default {
  components: { Glyph },
  props: {
    // Each has `value` and `given`. It may have the flags `conflict`, `current`, `area` and `lit`;
    // the lists of symbols `marks`, `pattern` and `struck`; and `tier`, `share` and `favourite`.
    cells: { type: Array, default: () => [] },
    box: Array,
    symbols: Array,
    editable: Boolean,
    automatic: Boolean,
    // The entries are the givens of a new puzzle, and each moves on to the next cell.
    drafting: Boolean,
  },
  emits: ["enter", "erase", "mark", "automate", "undo"],
  data: () => ({ chosen: 0, typed: "..", pencil: false, hasTyped: false, hasEnded: false }),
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
    markColumns() {
      return Math.ceil(Math.sqrt(this.symbols.length));
    },
    // The digit in the chosen cell, which stands out wherever else it is.
    twin() {
      const isHinting = this.cells.some((cell) => cell.area || cell.lit || cell.current);
      const isShown = this.editable && !this.figures && !this.drafting && !isHinting;
      const value = this.cells[this.chosen]?.value;
      return isShown && value !== "." ? value : null;
    },
  },
  watch: {
    side() {
      this.chosen = 0;
    },
    drafting() {
      this.pencil = false;
      this.typed = "..";
    },
    chosen: {
      handler() {
        this.typed = "..";
        this.hasTyped = false;
      },
      flush: "sync",
    },
  },
  methods: {
    inWords,
    percent: (share) => `${Math.round(100 * share)}%`,
    isEntry: (cell) => cell.value !== cell.given,
    marksOf: (cell) => [...new Set([...(cell.marks ?? []), ...(cell.struck ?? [])])],
    label(index) {
      const cell = this.cells[index];
      return spoken(
        `r${Math.floor(index / this.side) + 1}c${(index % this.side) + 1}`,
        inWords(cell.value),
        !cell.given.includes(".") && "given",
        cell.conflict && "conflict",
        cell.marks && `marks ${cell.marks.map(inWords).join(" ")}`,
        cell.struck && `crossed out ${cell.struck.map(inWords).join(" ")}`,
        cell.lit && "lit",
        cell.tier,
        cell.favourite && `the network favours ${inWords(cell.favourite)}`,
        cell.share !== undefined && this.percent(cell.share),
      );
    },
    classes(index) {
      const cell = this.cells[index];
      const [row, column] = [Math.floor(index / this.side), index % this.side];
      const entry = this.isEntry(cell) && !this.drafting;
      return {
        entry,
        given: cell.value.replaceAll(".", "") !== "" && !entry,
        conflict: cell.conflict,
        current: cell.current,
        area: cell.area,
        lit: cell.lit,
        marked: this.marksOf(cell).length > 0,
        chosen: this.editable && index === this.chosen,
        twin: cell.value === this.twin,
        "box-top": !this.figures && row > 0 && row % this.box[0] === 0,
        "box-left": !this.figures && column > 0 && column % this.box[1] === 0,
      };
    },
    // Each symbol has its own place in a cell, so that marks can be scanned without being read.
    markPlace(symbol) {
      const place = this.symbols.indexOf(symbol);
      const [row, column] = [Math.floor(place / this.markColumns), place % this.markColumns];
      return { gridArea: `${row + 1} / ${column + 1}` };
    },
    isUsedUp(symbol) {
      const placed = this.cells.filter((cell) => cell.value === symbol).length;
      return !symbol.includes(".") && placed >= (this.figures ? 1 : this.side);
    },
    isMarked(symbol) {
      return this.cells[this.chosen]?.marks?.includes(symbol) ?? false;
    },
    moveTo(index) {
      this.chosen = Math.max(0, Math.min(index, this.cells.length - 1));
      this.$nextTick(() => {
        this.$el.querySelector(`[data-cell="${this.chosen}"]`)?.focus({ preventScroll: true });
      });
    },
    write(symbol, cell = this.chosen, asMark = this.pencil) {
      this.chosen = cell;
      this.typed = "..";
      if (asMark) this.$emit("mark", { cell, symbol });
      else this.$emit("enter", { cell, symbol, source: null });
      if (this.drafting) this.moveTo(cell + 1);
      this.hasTyped = true;
      this.hasEnded = cell === this.cells.length - 1;
    },
    erase() {
      // As in a line of text, it takes back what was typed last.
      const isBlank = !this.isEntry(this.cells[this.chosen]) && this.typed === "..";
      if (this.drafting && isBlank) this.moveTo(this.chosen - 1);
      this.typed = "..";
      this.$emit("erase", { cell: this.chosen });
    },
    lift(event, symbol, source = null) {
      drag(event, (target) => {
        const found = target.closest("[data-cell]");
        const cell = found ? Number(found.dataset.cell) : null;
        if (source === null) {
          if (found) this.write(symbol, cell);
        } else if (found) {
          this.chosen = cell;
          this.$emit("enter", { cell, symbol, source });
        } else this.$emit("erase", { cell: source });
      });
    },
    press(event) {
      const next = stepped(event.key, this.chosen, this.side, this.cells.length);
      if (next !== undefined) this.moveTo(next);
      else if (!this.editable || event.altKey) return;
      else if (isUndo(event)) this.$emit("undo");
      else if (event.ctrlKey || event.metaKey || !this.type(event)) return;
      event.preventDefault();
    },
    // Gives false for a key that means nothing here.
    type(event) {
      const key = event.key.toUpperCase();
      // Where the digits themselves need Shift, as in France, `key` is the digit and comes first.
      const shifted = event.shiftKey && event.code.match(/^Digit(\d)$/)?.[1];
      if ([" ", "ENTER"].includes(key) && event.target.closest("button")) return false;
      if (this.symbols.includes(key)) this.write(key);
      else if (this.figures && /^[CSTHRGBY]$/.test(key)) this.typeAttribute(key);
      else if (this.drafting) return this.typeInDraft(key);
      else if (["BACKSPACE", "DELETE", "0", "."].includes(key)) this.erase();
      else if (this.symbols.includes(shifted)) this.write(shifted, this.chosen, true);
      else if (key === "P") this.pencil = !this.pencil;
      else return false;
      return true;
    },
    skip() {
      // One blank too many must not wipe out the last cell.
      const isPastTheEnd = this.hasTyped && this.hasEnded;
      if (this.typed !== "..") this.write(this.typed);
      else if (!isPastTheEnd) this.write(null);
    },
    typeInDraft(key) {
      if (BLANKS.includes(key)) this.skip();
      else if (key === "BACKSPACE") this.erase();
      else if (key === "DELETE") this.$emit("erase", { cell: this.chosen });
      else if (key === "ENTER") this.endRow();
      else return false;
      return true;
    },
    endRow() {
      if (this.typed !== "..") this.write(this.typed);
      const next = this.chosen - (this.chosen % this.side) + this.side;
      // After a full row the next has already begun.
      const hasBegun = this.chosen % this.side === 0 && this.hasTyped;
      this.hasTyped = false;
      if (!hasBegun && next < this.cells.length) this.moveTo(next);
    },
    // A figure is typed as its two letters in either order, or as the one that is not given.
    typeAttribute(key) {
      const [shape, colour] = this.typed === ".." ? this.cells[this.chosen].given : this.typed;
      this.typed = key in SHAPES ? key + colour : shape + key.toLowerCase();
      if (!this.typed.includes(".")) this.write(this.typed);
    },
  },
  template: `
    <div class="puzzle" :class="{ pencil }" :style="{ '--side': side }" @keydown="press">
      <div v-if="!cells.length" class="puzzle-grid waiting"><q-spinner size="3em" /></div>
      <div v-else class="puzzle-grid" :class="{ figures, editable, dense: side > 9 }" role="grid"
           :style="{ '--marks': markColumns, '--mark-rows': Math.ceil(symbols.length / markColumns) }"
           aria-label="Puzzle">
        <div v-for="row in rows" role="row">
          <div v-for="index in row" role="gridcell" class="cell" :class="classes(index)"
               :data-cell="index" :data-tier="cells[index].tier" :aria-label="label(index)"
               :tabindex="index === chosen ? 0 : -1" @focus="chosen = index" @click="chosen = index"
               @pointerdown="editable && figures && isEntry(cells[index]) && lift($event, cells[index].value, index)">
            <Glyph v-if="cells[index].favourite" :symbol="cells[index].favourite" class="favourite"
                   :style="{ '--share': cells[index].share }" />
            <Glyph v-else :symbol="index === chosen && typed !== '..' ? typed : cells[index].value" />
            <div v-if="cells[index].marks || cells[index].struck" class="marks" aria-hidden="true">
              <span v-for="symbol in marksOf(cells[index])" :key="symbol" :style="markPlace(symbol)"
                    class="mark" :class="{ twin: symbol === twin, pattern: cells[index].pattern?.includes(symbol),
                                           struck: cells[index].struck?.includes(symbol) }">
                <Glyph v-if="figures" :symbol="symbol" /><template v-else>{{ symbol }}</template>
              </span>
            </div>
            <b v-if="cells[index].conflict" class="alarm">!</b>
            <b v-if="cells[index].tier" class="tier" :data-tier="cells[index].tier">{{ cells[index].tier[0] }}</b>
            <small v-if="cells[index].share !== undefined" class="share"
                   :style="{ '--share': cells[index].share }">{{ percent(cells[index].share) }}</small>
          </div>
        </div>
      </div>
      <template v-if="editable">
        <div class="pad" :class="{ figures }" role="group" aria-label="Symbols"
             :style="{ '--keys': symbols.length > 9 ? 8 : symbols.length }">
          <button v-for="symbol in symbols" :aria-label="inWords(symbol)"
                  :class="{ used: isUsedUp(symbol), noted: isMarked(symbol) }"
                  :aria-pressed="pencil ? isMarked(symbol) : undefined"
                  @click="write(symbol)" @pointerdown="lift($event, symbol)"><Glyph :symbol="symbol" /></button>
        </div>
        <div class="tools" role="group" aria-label="Tools">
          <button @click="erase"><q-icon name="backspace" />Erase</button>
          <button v-if="drafting" @click="skip"><q-icon name="space_bar" />Blank</button>
          <template v-else>
            <button :aria-pressed="pencil" @click="pencil = !pencil"><q-icon name="edit" />Pencil</button>
            <button :aria-pressed="automatic" @click="$emit('automate')"><q-icon name="apps" />Auto marks</button>
          </template>
        </div>
      </template>
    </div>`,
};
