import { cursor, spoken } from "gestures";

export default {
  mixins: [cursor],
  props: {
    rows: { type: Array, default: () => [] },
    // By a cell's index. board.py names the kinds.
    marks: { type: Object, default: () => ({}) },
    falls: Boolean,
    letters: String,
    sides: Array,
    turn: Number,
    editing: Boolean,
  },
  emits: ["move", "undo"],
  computed: {
    columns() {
      return this.rows[0]?.length ?? (this.falls ? 7 : 15);
    },
    cells() {
      return this.rows.join("");
    },
    hottest() {
      return Math.max(...Object.values(this.marks).map((mark) => mark.heat ?? 0));
    },
    // Where the move under the pointer or the focus would put its stone.
    preview() {
      if (this.aimed === null || this.turn == null) return null;
      const mark = this.marks[this.aimed] ?? {};
      if (!this.falls) return (mark.foul && this.turn === 0) || mark.barred ? null : this.aimed;
      const column = this.aimed % this.columns;
      return this.rows.findLastIndex((row) => row[column] === ".") * this.columns + column;
    },
  },
  methods: {
    cell(index) {
      return { index, mark: this.marks[index] ?? {} };
    },
    columnName(column) {
      return this.falls ? `${column + 1}` : this.letters[column];
    },
    moveAt(index) {
      const row = this.rows.length - Math.floor(index / this.columns);
      return this.columnName(index % this.columns) + (this.falls ? "" : row);
    },
    label(index) {
      const mark = this.marks[index] ?? {};
      const row = this.rows.length - Math.floor(index / this.columns);
      return spoken(
        this.falls ? `column ${this.moveAt(index)} row ${row}` : this.moveAt(index),
        this.sides["XO".indexOf(this.cells[index])] ?? "empty",
        mark.number && `move ${mark.number}`,
        mark.last && "last move",
        mark.winning && "winning line",
        mark.foul && `forbidden: ${mark.foul}`,
        mark.heat && `${Math.round(100 * mark.heat)}% of the search`,
        mark.hint && "hint",
        mark.dead && "dead",
        mark.ko && "ko",
        mark.owner && `${Math.round(50 + 50 * Math.abs(mark.owner))}% ${this.sides[+(mark.owner < 0)]}'s`,
        mark.fouled && "foul",
        mark.grade,
        mark.better && "better move",
        mark.offer && `offer ${mark.offer}`,
        mark.barred && "not allowed now",
        mark.rank && `candidate ${mark.rank}: ${mark.chance}% to win`,
      );
    },
    isStar(index) {
      const [edge, last] = [this.columns < 13 ? 2 : 3, this.columns - 1];
      const [row, column] = [Math.floor(index / this.columns), index % this.columns];
      const lines = [edge, last - edge, last > 15 && last / 2];
      return (lines.includes(row) && lines.includes(column)) || (row === column && 2 * row === last);
    },
    aim(event, index) {
      if (event.pointerType !== "touch") this.aimed = index;
    },
    tap(event, index) {
      // A point is smaller than a finger, so the first tap only shows where the stone would go.
      const isTouch = event.pointerType === "touch";
      const onlyAims = isTouch && !this.falls && this.turn != null && this.aimed !== index;
      this.aimed = onlyAims ? index : null;
      this.hasCursor = false;
      if (!onlyAims) this.choose(index);
    },
    choose(index) {
      this.$emit("move", this.moveAt(index));
    },
  },
  template: `
    <div class="stones" :class="falls ? 'discs' : 'points'" :style="{ '--columns': columns }">
      <div v-if="!rows.length" class="waiting"><q-spinner size="3em" /></div>
      <div v-else class="frame">
        <div v-if="!falls" class="ranks" aria-hidden="true">
          <span v-for="row in rows.length">{{ rows.length + 1 - row }}</span>
        </div>
        <div class="field" :class="{ open: turn != null || editing, cursor: hasCursor }" role="grid"
             aria-label="Board" @keydown="press" @pointerleave="aim($event, null)">
          <div v-for="(row, y) in rows" role="row">
            <div v-for="{ index, mark } in Array.from(row, (_, x) => cell(y * columns + x))" role="gridcell"
                 class="spot" :class="{ star: !falls && isStar(index), hint: mark.hint, better: mark.better,
                                        barred: mark.barred }"
                 :data-cell="index" :data-move="moveAt(index)" :aria-label="label(index)"
                 :title="mark.foul" :tabindex="index === focusable ? 0 : -1"
                 @focus="enter($event, index)" @pointermove="aim($event, index)" @click="tap($event, index)">
              <i v-if="cells[index] !== '.'" :key="cells[index]" class="stone" :data-side="cells[index]"
                 :class="{ last: mark.last, winning: mark.winning, fouled: mark.fouled, dead: mark.dead,
                           numbered: mark.number }"
                 :style="{ '--row': y }"><span v-if="mark.number" class="number">{{ mark.number }}</span></i>
              <i v-else-if="mark.ahead" class="stone preview ahead" :data-side="'XO'[mark.side]">
                <span class="number">{{ mark.ahead }}</span>
              </i>
              <i v-else-if="mark.offer" class="stone preview offer" data-side="X">
                <span class="number">{{ mark.offer }}</span>
              </i>
              <i v-else-if="index === preview" class="stone preview" :data-side="'XO'[turn]" />
              <i v-if="mark.owner && cells[index] !== 'XO'[+(mark.owner < 0)]" class="owner"
                 :data-side="'XO'[+(mark.owner < 0)]" :style="{ '--share': Math.abs(mark.owner) }" />
              <b v-if="mark.label && cells[index] !== '.'" class="glyph">{{ mark.label }}</b>
              <b v-if="mark.fouled" class="glyph" data-grade="blunder">×</b>
              <b v-else-if="mark.glyph" class="glyph" :data-grade="mark.grade">{{ mark.glyph }}</b>
              <template v-if="cells[index] === '.' && !mark.ahead && !mark.offer">
                <b v-if="mark.rank" class="candidate" :class="{ best: mark.rank === 1 }">{{ mark.chance }}</b>
                <b v-else-if="mark.foul" class="foul">×</b>
                <b v-else-if="mark.ko" class="ko" />
                <b v-else-if="mark.heat" class="heat" :style="{ '--heat': mark.heat / hottest }">
                  {{ Math.round(100 * mark.heat) }}
                </b>
                <b v-else-if="mark.label || mark.branch" class="branch">{{ mark.label ?? mark.branch }}</b>
              </template>
            </div>
          </div>
        </div>
        <div class="files" aria-hidden="true">
          <span v-for="column in columns">{{ columnName(column - 1) }}</span>
        </div>
      </div>
    </div>`,
};
