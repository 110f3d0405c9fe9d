import { stepped } from "gestures";

export default {
  props: {
    rows: { type: Array, default: () => [] },
    // By a cell's index: any of `last`, `winning`, `foul`, `heat` and `hint`.
    marks: { type: Object, default: () => ({}) },
    falls: Boolean,
    sides: Array,
    turn: Number,
  },
  emits: ["move", "undo"],
  data: () => ({ chosen: null, aimed: null }),
  computed: {
    columns() {
      return this.rows[0]?.length ?? (this.falls ? 7 : 15);
    },
    stones() {
      return this.rows.join("");
    },
    focusable() {
      const middle = Math.floor(this.rows.length / 2) * this.columns + Math.floor(this.columns / 2);
      return this.chosen !== null && this.chosen < this.stones.length ? this.chosen : middle;
    },
    hottest() {
      return Math.max(...Object.values(this.marks).map((mark) => mark.heat ?? 0));
    },
    // Where the move under the pointer or the focus would put its stone.
    preview() {
      if (this.aimed === null || this.turn == null) return null;
      if (!this.falls) return this.marks[this.aimed]?.foul && this.turn === 0 ? null : this.aimed;
      const column = this.aimed % this.columns;
      return this.rows.findLastIndex((row) => row[column] === ".") * this.columns + column;
    },
  },
  methods: {
    columnName(column) {
      return this.falls ? `${column + 1}` : String.fromCharCode(97 + column);
    },
    moveAt(index) {
      const row = this.rows.length - Math.floor(index / this.columns);
      return this.columnName(index % this.columns) + (this.falls ? "" : row);
    },
    label(index) {
      const mark = this.marks[index] ?? {};
      const row = this.rows.length - Math.floor(index / this.columns);
      return [
        this.falls ? `column ${this.moveAt(index)} row ${row}` : this.moveAt(index),
        this.sides["XO".indexOf(this.stones[index])] ?? "empty",
        mark.last && "last move",
        mark.winning && "winning line",
        mark.foul && `forbidden: ${mark.foul}`,
        mark.heat && `${Math.round(100 * mark.heat)}% of the search`,
        mark.hint && "hint",
      ]
        .filter(Boolean)
        .join(", ");
    },
    isStar(index) {
      const [edge, last] = [this.columns < 13 ? 2 : 3, this.columns - 1];
      const [row, column] = [Math.floor(index / this.columns), index % this.columns];
      const lines = [edge, last - edge];
      return (lines.includes(row) && lines.includes(column)) || (row === column && 2 * row === last);
    },
    aim(event, index) {
      if (event.pointerType !== "touch") this.aimed = index;
    },
    tap(event, index) {
      // A point is smaller than a finger, so the first tap only shows where the stone would go.
      const onlyAims = event.pointerType === "touch" && !this.falls && this.aimed !== index;
      this.aimed = onlyAims ? index : null;
      if (!onlyAims) this.$emit("move", this.moveAt(index));
    },
    press(event) {
      const next = stepped(event.key, this.focusable, this.columns, this.stones.length);
      if (next !== undefined) {
        this.aimed = next;
        this.$el.querySelector(`[data-cell="${next}"]`).focus();
      } else if (event.ctrlKey || event.metaKey || event.altKey) {
        if (event.key !== "z") return;
        this.$emit("undo");
      } else if (["Enter", " "].includes(event.key)) this.$emit("move", this.moveAt(this.focusable));
      else if (this.falls && /^[1-7]$/.test(event.key)) this.$emit("move", event.key);
      else return;
      event.preventDefault();
    },
  },
  template: `
    <div class="stones" :class="falls ? 'discs' : 'points'" :style="{ '--columns': columns }">
      <div v-if="!rows.length" class="waiting"><q-spinner size="3em" /></div>
      <div v-else class="frame">
        <div v-if="!falls" class="ranks" aria-hidden="true">
          <span v-for="row in rows.length">{{ rows.length + 1 - row }}</span>
        </div>
        <div class="field" :class="{ open: turn != null }" role="grid" aria-label="Board"
             @keydown="press" @pointerleave="aim($event, null)">
          <div v-for="(row, y) in rows" role="row">
            <div v-for="index in Array.from(row, (_, x) => y * columns + x)" role="gridcell" class="spot"
                 :class="{ star: !falls && isStar(index), hint: marks[index]?.hint }"
                 :data-cell="index" :data-move="moveAt(index)" :aria-label="label(index)"
                 :title="marks[index]?.foul" :tabindex="index === focusable ? 0 : -1"
                 @focus="chosen = index" @pointermove="aim($event, index)" @click="tap($event, index)">
              <i v-if="stones[index] !== '.'" :key="stones[index]" class="stone" :data-side="stones[index]"
                 :class="{ last: marks[index]?.last, winning: marks[index]?.winning }" :style="{ '--row': y }" />
              <i v-else-if="index === preview" class="stone preview" :data-side="'XO'[turn]" />
              <b v-if="marks[index]?.foul" class="foul">×</b>
              <b v-else-if="marks[index]?.heat" class="heat" :style="{ '--heat': marks[index].heat / hottest }">
                {{ Math.round(100 * marks[index].heat) }}
              </b>
            </div>
          </div>
        </div>
        <div class="files" aria-hidden="true">
          <span v-for="column in columns">{{ columnName(column - 1) }}</span>
        </div>
      </div>
    </div>`,
};
