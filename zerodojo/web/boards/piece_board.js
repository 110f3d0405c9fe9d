import { cursor, drag, spoken } from "gestures";

const FILES = "abcdefgh";
// With more arrows, the pieces could not be seen.
const LEAST_HEAT = 0.04;
const NAMES = { p: "pawn", n: "knight", b: "bishop", r: "rook", q: "queen", k: "king" };
const FOOT = "M24 89v-7q0-6 7-6h38q7 0 7 6v7z";
const ball = (x, y) => `M${x} ${y}a4.5 4.5 0 1 0 .1 0z`;
// Each piece's outline, and the lines inside it, in a square of 100.
const SHAPES = {
  p: ["M50 20a12 12 0 0 0-7.5 21.4Q36 44 36 50h8Q44 66 32 76h36Q56 66 56 50h8q0-6-6.5-8.6A12 12 0 0 0 50 20z", ""],
  n: [
    "M32 76C32 63 46 58 48 46Q43 51 35 52L28 59Q24 61 22 58Q16 56 17 50L30 28Q33 23 38 21L39 11L47 19C70 19 77 44 70 76z",
    "M34 34l2-2M55 28Q67 40 64 67",
  ],
  b: [
    `M50 19C38 28 32 37 32 46q0 9 8 14h-3v6h5q-2 7-9 10h34q-7-3-9-10h5v-6h-3q8-5 8-14C68 37 62 28 50 19z${ball(50, 9)}`,
    "M56 33l-7 12M43 60h14",
  ],
  r: ["M27 17h11v8h7v-8h10v8h7v-8h11v16l-8 7 2 30 4 6H29l4-6 2-30-8-7z", "M38 39h24M37 69h26"],
  q: [
    `M31 76l2-10L17 33l19 18-2-27 12 24 4-29 4 29 12-24-2 27 19-18-16 33 2 10z${ball(15, 24)}${ball(33, 15)}${ball(50, 10)}${ball(67, 15)}${ball(85, 24)}`,
    "M37 66h26",
  ],
  k: [
    "M31 76l1-10C10 52 17 35 31 35q8 0 13 6q-1-7 3-10v-9h-7v-6h7V9h6v7h7v6h-7v9q4 3 3 10q5-6 13-6C83 35 90 52 68 66l1 10z",
    "M36 66h28M45 44q2 7 5 13q3-6 5-13",
  ],
};
const sideOf = (letter) => (letter < "a" ? "white" : "black");

const Piece = {
  props: { letter: String },
  computed: {
    side: ({ letter }) => sideOf(letter),
    shape: ({ letter }) => SHAPES[letter.toLowerCase()],
  },
  template: `
    <svg class="piece" :class="side" viewBox="0 0 100 100" aria-hidden="true">
      <path :d="shape[0]" /><path d="${FOOT}" /><path class="detail" :d="shape[1] + 'M33 76h34'" />
    </svg>`,
};

export default {
  mixins: [cursor],
  components: { Piece },
  props: {
    rows: { type: Array, default: () => [] },
    legal: { type: Array, default: () => [] },
    marks: { type: Array, default: () => [] },
    last: String,
    checked: Number,
    flipped: Boolean,
  },
  emits: ["move", "undo"],
  // The square that was clicked, the one under a drag, and a move that waits for its new piece.
  data: () => ({ columns: 8, from: null, dragged: null, promoting: null }),
  computed: {
    // In the order of the screen, as are the squares.
    cells() {
      const cells = [...this.rows.join("")];
      return this.flipped ? cells.reverse() : cells;
    },
    squares() {
      const squares = Array.from({ length: 64 }, (_, at) => FILES[at % 8] + (8 - (at >> 3)));
      return this.flipped ? squares.reverse() : squares;
    },
    mover() {
      return this.legal.length ? sideOf(this.on(this.legal[0].slice(0, 2))) : null;
    },
    held() {
      return this.dragged ?? this.from;
    },
    targets() {
      return this.legal.filter((move) => move.startsWith(this.held)).map((move) => move.slice(2, 4));
    },
    arrows() {
      const place = (square) => [this.squares.indexOf(square) % 8, this.squares.indexOf(square) >> 3];
      return this.marks
        .filter((mark) => mark.move.length > 2 && !mark.branch && (mark.heat ?? 1) >= LEAST_HEAT)
        .map(({ move, rank, heat, hint, better }) => {
          const [[x, y], [toX, toY]] = [place(move.slice(0, 2)), place(move.slice(2, 4))];
          const length = Math.hypot(toX - x, toY - y);
          const width = heat ? 0.02 + 0.1 * Math.sqrt(heat) : rank > 1 ? 0.05 : 0.09;
          const [neck, head] = [length - 0.2 - 2.4 * width, 0.08 + 2 * width];
          return {
            move,
            kind: hint ? "hint" : better ? "better" : heat ? "share" : rank > 1 ? "rival" : "best",
            path: `M.25 ${-width}H${neck}V${-head}L${length} 0L${neck} ${head}V${width}H.25z`,
            turn: `translate(${x + 0.5} ${y + 0.5}) rotate(${(Math.atan2(toY - y, toX - x) * 180) / Math.PI})`,
          };
        });
    },
    position() {
      return this.rows.join();
    },
  },
  watch: {
    position: "drop",
  },
  methods: {
    on(square) {
      return this.cells[this.squares.indexOf(square)];
    },
    isOwn(square) {
      return this.on(square) !== "." && sideOf(this.on(square)) === this.mover;
    },
    states(square) {
      return {
        last: this.last?.includes(square),
        check: this.on(square) === "Kk"[this.checked],
        held: square === this.held,
        target: this.targets.includes(square),
        ringed: this.marks.some((mark) => mark.move === square),
      };
    },
    label(square) {
      const [letter, is] = [this.on(square), this.states(square)];
      return spoken(
        square,
        letter === "." ? "empty" : `${sideOf(letter)} ${NAMES[letter.toLowerCase()]}`,
        is.last && "last move",
        is.check && "in check",
        is.held && "selected",
        is.target && "legal move",
      );
    },
    // People also castle by putting the king on its rook.
    castling(to) {
      const move = `${this.from}${{ a: "c", h: "g" }[to[0]]}${to[1]}`;
      const isPair = this.from && ["KR", "kr"].includes(this.on(this.from) + this.on(to));
      return isPair && /^e(.).\1$/.test(move) && this.legal.includes(move) ? move : null;
    },
    choose(index) {
      const square = this.squares[index];
      if (this.isOwn(square) && !this.castling(square)) this.from = this.from === square ? null : square;
      else if (this.from) this.moveTo(square);
    },
    grab(event, square) {
      if (!this.isOwn(square)) return;
      this.dragged = square;
      drag(event, (target) => {
        const to = target.closest("[data-square]")?.dataset.square;
        this.from = square;
        if (to && to !== square) this.moveTo(to);
      });
    },
    // An illegal move is sent too, as the answer says what forbids it.
    moveTo(to) {
      const move = this.castling(to) ?? this.from + to;
      const promotes = /^(P.7.8|p.2.1)$/.test(this.on(this.from) + move);
      this.drop();
      if (!this.legal.includes(`${move}q`)) return this.$emit("move", promotes ? `${move}q` : move);
      this.promoting = move;
      this.$nextTick(() => this.$el.querySelector(".promotion button").focus());
    },
    promote(letter) {
      this.$el.querySelector(`[data-square="${this.promoting.slice(2)}"]`).focus();
      if (letter) this.$emit("move", this.promoting + letter);
      this.drop();
    },
    drop() {
      this.from = this.dragged = this.promoting = null;
    },
    nameOf: (letter) => NAMES[letter],
  },
  template: `
    <div class="stones squares">
      <div v-if="!rows.length" class="waiting"><q-spinner size="3em" /></div>
      <div v-else class="frame">
        <div class="field" :class="{ cursor: hasCursor }" role="grid" aria-label="Board" @keydown="press"
             @keydown.esc="drop" @pointerup="dragged = null" @pointercancel="dragged = null"
             @pointerleave="dragged = null">
          <div v-for="y in 8" role="row">
            <div v-for="(square, x) in squares.slice(8 * y - 8, 8 * y)" :key="x" role="gridcell" class="square"
                 :class="[states(square), { dark: (x + y) % 2 === 0, movable: isOwn(square) }]"
                 :data-cell="8 * y - 8 + x" :data-square="square" :aria-label="label(square)"
                 :tabindex="8 * y - 8 + x === focusable ? 0 : -1"
                 @focus="enter($event, 8 * y - 8 + x)" @click="hasCursor = false, choose(8 * y - 8 + x)">
              <small v-if="x === 0" class="rank" aria-hidden="true">{{ square[1] }}</small>
              <small v-if="y === 8" class="file" aria-hidden="true">{{ square[0] }}</small>
              <Piece v-if="on(square) !== '.'" :letter="on(square)" @pointerdown="grab($event, square)" />
            </div>
          </div>
        </div>
        <svg class="arrows" viewBox="0 0 8 8" aria-hidden="true">
          <path v-for="one in arrows" :class="one.kind" :data-arrow="one.move" :d="one.path" :transform="one.turn" />
        </svg>
        <div v-if="promoting" class="promotion" role="dialog" aria-label="Promote to"
             @click.self="promote()" @keydown.esc="promote()">
          <button v-for="letter in [...'qrbn']" type="button" :aria-label="nameOf(letter)" @click="promote(letter)">
            <Piece :letter="mover === 'white' ? letter.toUpperCase() : letter" />
          </button>
        </div>
      </div>
    </div>`,
};
