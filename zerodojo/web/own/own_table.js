import { isUndo, spoken, stepped } from "gestures";

const ARROWS = { ArrowLeft: "left", ArrowUp: "up", ArrowRight: "right", ArrowDown: "down" };
const THIN = 0.45;

export default {
  props: {
    serial: Number,
    drawing: String,
    caption: String,
    board: Object,
    moves: { type: Array, default: () => [] },
    turn: Number,
    hint: Number,
  },
  emits: ["move", "undo"],
  // A cell that has several moves is `opened`, and then offers them as buttons.
  data: () => ({ chosen: 0, aimed: null, opened: null }),
  watch: {
    serial() {
      this.opened = null;
    },
  },
  mounted() {
    addEventListener("keydown", this.pressAnywhere);
  },
  computed: {
    buttons() {
      return this.moves.filter((move) => move.cell === null || move.cell === this.opened);
    },
    lines() {
      return this.drawing.split("\n");
    },
    cells() {
      const { pieces, columns, falls, recent } = this.board;
      return pieces.map((piece, index) => {
        const [row, column] = [Math.floor(index / columns), index % columns];
        const place = falls ? column : index;
        const moves = this.moves.filter((move) => move.cell === place);
        // Where a move here would come to rest, and where the last one did.
        const isFree = (one, other) => other % columns === column && one.kind === "empty";
        const landing = falls ? pieces.findLastIndex(isFree) : index;
        const landed = !falls ? index : landing < 0 ? column : landing + columns;
        const isHinted = landing === index && moves.some((one) => one.move === this.hint);
        const isRecent = landed === index && recent.includes(place);
        return { ...piece, index, row, column, moves, landing, isHinted, isRecent };
      });
    },
    // Dots at every other crossing leave the room to the boxes between them.
    hasDots() {
      return this.cells.every(({ row, column, kind }) => row % 2 || column % 2 || kind === "dot");
    },
    shape() {
      const sizes = (count) => Array.from({ length: count }, (_, n) => (this.hasDots && n % 2 === 0 ? THIN : 1));
      const [rows, columns] = [sizes(this.board.rows), sizes(this.board.columns)];
      const sum = (all) => all.reduce((total, size) => total + size);
      const tracks = (all) => all.map((size) => `${size}em`).join(" ");
      return {
        "--rows": tracks(rows),
        "--columns": tracks(columns),
        "--high": sum(rows),
        "--wide": sum(columns) + Math.abs(this.board.slant) * (rows.length - 1),
      };
    },
    // Few cells are open in a game such as Othello, and then it helps to mark them.
    marksOpenCells() {
      const empty = this.cells.filter((cell) => cell.kind === "empty");
      const open = this.cells.filter((cell) => cell.moves.length);
      return !this.board.falls && (this.hasDots || open.length !== empty.length);
    },
  },
  methods: {
    shift(row) {
      const { slant, rows } = this.board;
      return `${slant * row - Math.min(0, slant * (rows - 1))}em`;
    },
    label({ row, column, kind, owner, text, moves, isRecent, isHinted }) {
      const { files, ranks } = this.board;
      return spoken(
        files[column] && ranks[row] ? files[column] + ranks[row] : `row ${row + 1} column ${column + 1}`,
        owner !== null && `player ${owner + 1}`,
        text || { across: "line", down: "line", dot: "dot", empty: "empty" }[kind],
        moves.length && `play ${moves.map((move) => move.name).join(" or ")}`,
        isRecent && "last move",
        isHinted && "hint",
      );
    },
    play(move) {
      if (move?.allowed) this.$emit("move", { move: move.move, serial: this.serial });
    },
    pick({ moves }) {
      [this.opened, this.aimed] = [moves.length > 1 ? moves[0].cell : null, null];
      if (moves.length === 1) this.play(moves[0]);
    },
    pressOnBoard(event) {
      const next = stepped(event.key, this.chosen, this.board.columns, this.cells.length);
      if (next !== undefined) {
        this.aimed = next;
        this.$el.querySelector(`[data-cell="${next}"]`).focus();
      } else if (["Enter", " "].includes(event.key)) this.pick(this.cells[this.chosen % this.cells.length]);
      else return;
      event.preventDefault();
    },
    pressAnywhere(event) {
      if (event.defaultPrevented || event.altKey || event.target.closest(".q-field, input, .q-menu")) return;
      const named = this.moves.find((move) => move.name.toLowerCase() === ARROWS[event.key]);
      if (isUndo(event)) this.$emit("undo");
      else if (named) this.play(named);
      else return;
      event.preventDefault();
    },
  },
  template: `
    <div class="own">
      <div v-if="drawing == null" class="waiting"><q-spinner size="3em" /></div>
      <template v-else>
        <pre v-if="!board || board.isBare" class="own-drawing" :class="{ sentence: lines.length === 1 }"
             :style="{ '--length': Math.max(...lines.map((line) => line.length)), '--lines': lines.length }"
             >{{ drawing }}</pre>
        <div v-if="board" class="own-board" :style="shape"
             :class="{ falls: board.falls && !board.isBare, bare: board.isBare, dots: hasDots, slanted: board.slant }">
          <div class="own-frame">
            <div class="own-ranks" aria-hidden="true"><span v-for="rank in board.ranks"><small>{{ rank }}</small></span></div>
            <div class="own-cells" role="grid" aria-label="Board" @keydown="pressOnBoard" @pointerleave="aimed = null">
              <div v-for="row in board.rows" role="row">
                <div v-for="cell in cells.slice((row - 1) * board.columns, row * board.columns)"
                     role="gridcell" class="own-cell" :style="{ left: shift(cell.row) }" :data-kind="cell.kind"
                     :class="{ open: cell.moves.length, hinted: cell.isHinted, recent: cell.isRecent,
                               opened: opened === cell.index, even: row % 2 }"
                     :data-cell="cell.index" :data-move="cell.moves[0]?.name" :aria-label="label(cell)"
                     :tabindex="cell.index === chosen % cells.length ? 0 : -1" @focus="chosen = cell.index"
                     @pointermove="aimed = $event.pointerType === 'touch' ? null : cell.index" @click="pick(cell)">
                  <span v-if="board.isBare">{{ cell.moves.length > 1 ? '…' : cell.moves[0]?.name }}</span>
                  <i v-else-if="cell.kind === 'stone'" class="own-stone" :data-owner="cell.owner"><span>{{ cell.text }}</span></i>
                  <span v-else-if="cell.text">{{ cell.text }}</span>
                  <i v-else-if="!hasDots && cells[aimed]?.moves.length && cells[aimed].landing === cell.index"
                     class="own-stone aimed" :data-owner="turn" />
                  <u v-else-if="marksOpenCells && cell.moves.length" />
                </div>
              </div>
            </div>
            <div class="own-files" aria-hidden="true" :style="{ left: shift(board.rows - 1) }">
              <span v-for="file in board.files"><small>{{ file }}</small></span>
            </div>
          </div>
        </div>
        <div v-if="caption" class="own-caption">{{ caption }}</div>
        <div v-if="buttons.length" class="own-moves" :class="{ few: moves.length <= 6 }" role="group" aria-label="Moves">
          <button v-for="move in buttons" :key="move.move" :aria-disabled="!move.allowed" :data-move="move.name"
                  :class="{ hinted: move.move === hint }" @click="play(move)">{{ move.name }}</button>
        </div>
        <details v-if="board && !board.isBare" class="note">
          <summary>The game's own drawing</summary><pre>{{ drawing }}</pre>
        </details>
      </template>
    </div>`,
};
